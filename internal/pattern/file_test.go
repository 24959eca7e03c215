package pattern

import (
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func TestReadListTakesAnyLineEnding(t *testing.T) {
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		text := strings.ReplaceAll("blog # mine\n\nshop\n", "\n", ending)
		list, err := ReadList(iotest.OneByteReader(strings.NewReader(text)), "f")
		if err != nil || !slices.Equal(list, []string{"blog", "shop"}) {
			t.Errorf("%q gave %q, %v", text, list, err)
		}
		if _, err := ReadList(strings.NewReader(text+"t0r"), "f"); err == nil || !strings.HasPrefix(err.Error(), "f:4: ") {
			t.Errorf("%q: want an error on line 4, got %v", text, err)
		}
	}
}
