package proxy

import (
	"errors"
	"net/http"
	"testing"
)

func TestABufferReturnsToThePoolThatItsSizeAsksFor(t *testing.T) {
	sizes := map[any]int{}
	for size := minPooledBytes; size < 1<<31; size += 1 + size/97 {
		pool, rounded := sizeClass(size)
		home, _ := sizeClass(rounded)
		if old, seen := sizes[pool]; home != pool || seen && old != rounded || rounded < size || rounded > size+size/16 {
			t.Fatalf("%d bytes get a buffer of %d", size, rounded)
		}
		sizes[pool] = rounded
	}
}

// Or one client's upstream could be sent another's conversation.
func TestAReleasedBodyCannotBeRead(t *testing.T) {
	c, out := &call{proxy: &Proxy{}, settings: &settings{}}, &http.Request{}
	c.attach(out, [][]byte{append(c.growBuffer(nil, minPooledBytes), "secret"...)})
	c.releaseBody()
	if n, err := out.Body.Read(make([]byte, 10)); n > 0 || !errors.Is(err, errRevoked) {
		t.Errorf("read %d bytes, %v", n, err)
	}
}
