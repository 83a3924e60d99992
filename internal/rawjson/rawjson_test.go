package rawjson_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"loopproxy/internal/rawjson"
)

func FuzzAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{`{"a":[1,{"b":"\"\\"}], "c\u0041" : null}`, `[1,]`, `{"a":1,}`, `{"a" 1}`, `[1 2]`, `{}x`, `[]`,
		`"\ud83d\ude00 \ud83d \udc00\n\/"`, `{"a":"\\\"}"}`, `[}`, `{"a":}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		value, valid := rawjson.Trim(text), json.Valid(text)
		if value.Valid() != valid {
			t.Fatalf("Valid is %v", !valid)
		}
		if value.IsObject() || value.IsArray() {
			walked := value.Walk(func(key, child rawjson.Value) bool {
				return (key == nil || key.Valid()) && child.Valid() && &value.At(value.SpanOf(child))[0] == &child[0]
			})
			if walked != valid {
				t.Fatalf("Walk is %v", walked)
			}
		}
		var want string
		if got := value.Text(); utf8.Valid(text) && json.Unmarshal(text, &want) == nil && got != want {
			t.Fatalf("text %q, want %q", got, want)
		}
	})
}

func TestNestingIsLimited(t *testing.T) {
	nested := func(depth int) rawjson.Value {
		return rawjson.Value(strings.Repeat("[", depth) + strings.Repeat("]", depth))
	}
	if !nested(rawjson.MaxDepth).Valid() || nested(rawjson.MaxDepth+1).Valid() || nested(20_000_000).Valid() {
		t.Error("the limit is not at MaxDepth")
	}
}

func TestRemovalsLeaveValidJSON(t *testing.T) {
	array := rawjson.Value(`[ 0 , 1,2 ,3 ]`)
	var spans []rawjson.Span
	for element := range array.Elements() {
		spans = append(spans, array.SpanOf(element))
	}
	for set := range 16 {
		removed := func(i int) bool { return set>>i&1 == 1 }
		var got []int
		text := array.Apply(rawjson.Removals(spans, removed))
		if err := json.Unmarshal(text, &got); err != nil || !slices.Equal(got, slices.DeleteFunc([]int{0, 1, 2, 3}, removed)) {
			t.Errorf("removing %04b gave %s", set, text)
		}
	}
}

func TestObject(t *testing.T) {
	got := rawjson.Object("a", "<好>\"\n", "b", rawjson.Array(rawjson.Object()), "c", nil, "d", 1)
	if want := `{"a":"<好>\"\n","b":[{}],"c":null,"d":1}`; string(got) != want {
		t.Errorf("got %s", got)
	}
}
