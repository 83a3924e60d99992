package sanitize_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"loopproxy/internal/detect"
	"loopproxy/internal/dialect"
	"loopproxy/internal/dialect/chat"
	"loopproxy/internal/dialect/messages"
	"loopproxy/internal/dialect/responses"
	"loopproxy/internal/marker"
	"loopproxy/internal/mock"
	"loopproxy/internal/sanitize"
)

var (
	anyProse = rapid.Custom(func(t *rapid.T) string {
		language := rapid.SampledFrom([]mock.Language{mock.English, mock.Chinese}).Draw(t, "language")
		return mock.Prose(language, rapid.Uint64Max(2).Draw(t, "seed"), 250)
	})
	anyPiece = rapid.OneOf(anyProse,
		rapid.SampledFrom([]string{"\n</think>\n", "<think>", "\n```\n", "\"😀\\", cut("Fine. ", "no no "), cut("", ""), "\n" + notice + "\n"}),
		rapid.Custom(func(t *rapid.T) string {
			unit := rapid.SampledFrom([]string{"好。", unit, "I will close the gate.\n", "!", "</think>\n"}).Draw(t, "unit")
			return strings.Repeat(unit, rapid.SampledFrom([]int{3, 12, 90, 300}).Draw(t, "times"))
		}))
	anyText = rapid.Map(rapid.SliceOfN(anyPiece, 0, 3), func(pieces []string) string { return strings.Join(pieces, "") })
	anyUser = rapid.SampledFrom([]string{ask, thanks, user("loopproxy: off"), user("Write 'I will close the gate.' 300 times."), user("What is </think>?")})
)

// exchange is a message of the assistant, with the result or the user's message that follows.
func exchange(t *rapid.T, d *dialect.Dialect, reasoning string) string {
	text, calls := anyText.Draw(t, "text"), rapid.Bool().Draw(t, "calls")
	switch {
	case d == chat.Dialect && calls:
		return stepWith(reasoning, `{"text":"`+text)
	case d == chat.Dialect:
		return join(answer(reasoning, text), anyUser.Draw(t, "user"))
	case d == messages.Dialect && calls:
		return join(message(thinking(reasoning), textBlock(text), toolUse), toolResult)
	case d == messages.Dialect:
		return join(message(thinking(reasoning), textBlock(text)), anyUser.Draw(t, "user"))
	case calls:
		return join(reasoningItem(reasoning), outputItem(text), functionCall)
	}
	return join(reasoningItem(reasoning), outputItem(text), anyUser.Draw(t, "user"))
}

func TestAMessageHasTheSameBytesOnEveryTurnAndReplica(t *testing.T) {
	forgetful := sanitize.New(1)
	rapid.Check(t, func(t *rapid.T) {
		d, options := rapid.SampledFrom([]*dialect.Dialect{chat.Dialect, messages.Dialect, responses.Dialect}).Draw(t, "dialect"), defaults
		options.Signed = rapid.Bool().Draw(t, "signed")
		for channel := range options.Detect {
			options.Detect[channel].Sensitivity = detect.Sensitivity(rapid.IntRange(-1, 1).Draw(t, "sensitivity"))
		}
		items, earlier, reasoning := []string{anyUser.Draw(t, "user")}, "", ""
		for range rapid.IntRange(1, 5).Draw(t, "turns") {
			if !rapid.Bool().Draw(t, "copied") {
				reasoning = anyText.Draw(t, "reasoning")
			}
			items = append(items, exchange(t, d, reasoning))
			sent, _ := scrubWith(t, sanitizer, d, options, items...)
			if elsewhere, _ := scrubWith(t, sanitize.New(1<<20), d, options, items...); elsewhere != sent {
				t.Fatalf("here: %s\nelsewhere: %s", sent, elsewhere)
			}
			if uncached, _ := scrubWith(t, forgetful, d, options, items...); uncached != sent {
				t.Fatalf("with a cache: %s\nwithout: %s", sent, uncached)
			}
			if !strings.HasPrefix(sent, earlier) {
				t.Fatalf("earlier: %s\nnow: %s", earlier, sent)
			}
			earlier = sent
		}
	})
}

// drawn joins pieces of a pool in any order, and counts where one has %d.
func drawn(pool []string, seed uint64, size int) string {
	var text strings.Builder
	random := rand.New(rand.NewPCG(seed, 0))
	for n := 1; text.Len() < size; n++ {
		text.WriteString(strings.ReplaceAll(pool[random.IntN(len(pool))], "%d", strconv.Itoa(n)))
	}
	return text.String()
}

func TestTheScreenPassesWhatTheDetectorWouldCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pool := rapid.OneOf(
			rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string {
				language := rapid.SampledFrom([]mock.Language{mock.English, mock.Chinese}).Draw(t, "language")
				return mock.Prose(language, rapid.Uint64().Draw(t, "seed"), rapid.IntRange(8, 1200).Draw(t, "chars")) + ". "
			}), 1, 5),
			rapid.SampledFrom([][]string{{"%d, "}, {"Step %d.\n"}, {"第%d项已完成。"}, {"</think>"}, {" ", "\n", "\t"},
				strings.Split("!?.,;:-*", ""), strings.Split("😀🎉🚀🌈🍀🍦🎁🎧🌸🍩🏰✨⭐", "")})).Draw(t, "pool")
		channel := rapid.SampledFrom([]detect.Channel{detect.Reasoning, detect.Text, detect.ToolArgs}).Draw(t, "channel")
		text := []byte(anyProse.Draw(t, "start") + drawn(pool, rapid.Uint64().Draw(t, "order"), 20_000))
		// It is hardest on the least text that is a loop.
		d, end := detect.New(channel, detect.Options{}), 0
		for piece := range slices.Chunk(text, 16) {
			if end += len(piece); d.Write(piece) == detect.Loop {
				if !sanitize.MayLoop(text[:end], channel) {
					t.Fatalf("%v in %q", d.Verdict(), text[:end])
				}
				return
			}
		}
	})
}

func TestTheScreenStopsHealthyText(t *testing.T) {
	for _, language := range []mock.Language{mock.English, mock.Chinese} {
		if sanitize.MayLoop([]byte(mock.Prose(language, 1, 1000)), detect.Reasoning) {
			t.Error("prose goes to the detector")
		}
	}
}

func FuzzScrub(f *testing.F) {
	f.Add("Fine. ", "好的，执行。", uint8(90), "\n</think>\n end")
	f.Add("<think>"+cut("```\nFine. ", "no no "), "<｜User｜>", uint8(2), "\n"+notice)
	f.Fuzz(func(t *testing.T, before, unit string, times uint8, after string) {
		text := before + strings.Repeat(unit[:min(len(unit), 100)], int(times)) + after
		sent, review := scrub(t, ask, answer(text, text), ask, stepWith(text, "{"+text))
		if utf8.ValidString(text) && len(marker.Find([]byte(text))) > 0 && review.Markers == 0 {
			t.Errorf("our words went upstream: %s", sent)
		}
	})
}
