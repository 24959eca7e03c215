package pattern

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func mustCompile(t interface{ Fatal(...any) }, texts ...string) *Set {
	set, err := Compile(texts...)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// oracle matches as the standard library's regular expressions do.
func oracle(set *Set) func(key *[32]byte) bool {
	expression := regexp.MustCompile("^(" + strings.ReplaceAll(strings.Join(set.Texts(), "|"), "?", ".") + ")")
	return func(key *[32]byte) bool { return expression.MatchString(encoding.EncodeToString(key[:])) }
}

func keyOf(prefix string) *[32]byte {
	raw, _ := encoding.DecodeString((prefix + strings.Repeat("a", 56))[:56])
	return (*[32]byte)(raw)
}

func TestParseDropsWhatPeoplePaste(t *testing.T) {
	for text, want := range map[string]string{"\tBlog\t": "blog", "ABC.ONION": "abc", "[A-F2]?": "[a-f2]?", "\u00a0null\r": "null"} {
		if p, err := Parse(text); err != nil || p.String() != want {
			t.Errorf("%q gave %q, %v", text, p, err)
		}
	}
}

func TestParseNamesTheCause(t *testing.T) {
	for text, cause := range map[string]string{
		"": "empty", ".onion": "empty", "b0b": "try o", "1": "try l or i", "a8": "try b", "[a9]": "try g or q",
		"a b": "' '", "a*": "'*'", "\u212a": "never occurs", "[ab": "no closing", "a[]": "is empty", "a]": "']'",
		"[f-a]": "upwards", "[x-3]": "within a-z or within 2-7", "[a-]": "'-'", strings.Repeat("?", 50): "limit of 49",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gave %v, want %q", text, err, cause)
		}
	}
}

func shortPatterns(maxLength int) *rapid.Generator[[]string] {
	position := rapid.SampledFrom([]string{"a", "a", "b", "7", "?", "[ab]", "[b-d2-4]", "[a-z]"})
	one := rapid.Map(rapid.SliceOfN(position, 1, maxLength), func(p []string) string { return strings.Join(p, "") })
	return rapid.SliceOfN(one, 1, 6)
}

func TestMatchAgreesWithRegularExpressions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		set := mustCompile(t, shortPatterns(12).Draw(t, "patterns")...)
		want := oracle(set)
		for _, text := range rapid.SliceOfN(rapid.StringMatching("[aab37]{12}"), 50, 50).Draw(t, "addresses") {
			if key := keyOf(text); set.Match(key) != want(key) {
				t.Fatalf("%s: got %v", text, set.Match(key))
			}
		}
	})
}

func TestChanceCountsOverlapsOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		set := mustCompile(t, shortPatterns(3).Draw(t, "patterns")...)
		matching := 0
		for head := range 1 << 16 {
			if set.Match(&[32]byte{byte(head), byte(head >> 8)}) {
				matching++
			}
		}
		if want := float64(matching) / (1 << 16); math.Abs(set.Chance()-want) > 1e-12 {
			t.Fatalf("got %g, want %g", set.Chance(), want)
		}
	})
}

func TestHeadsAreExactlyThoseOfMatchingKeys(t *testing.T) {
	for _, texts := range [][]string{{"a"}, {"abcd", "abcde"}, {"vanit"}, {"abcd[abd7]", "?b[2-7]xy"}, {"?????"}} {
		set := mustCompile(t, texts...)
		var want []uint32
		for head := range uint32(1 << HeadBits) {
			key := [32]byte{byte(head), byte(head >> 8), byte(head >> 16)}
			other := key
			if other[3] = 0x80; set.Match(&key) || set.Match(&other) {
				want = append(want, head)
			}
		}
		if got := slices.Sorted(set.Heads()); !slices.Equal(got, want) {
			t.Errorf("%v: got %d heads, want %d", texts, len(got), len(want))
		}
	}
}

func randomPatterns(count, length int, from string) []string {
	random := rand.New(rand.NewPCG(1, 2))
	texts := make([]string, count)
	for i := range texts {
		text := make([]byte, length)
		for j := range text {
			text[j] = from[random.IntN(len(from))]
		}
		texts[i] = string(text)
	}
	return texts
}

func TestLimitsAreNamed(t *testing.T) {
	mustCompile(t, randomPatterns(MaxPatterns, 12, alphabet)...)
	if _, err := Compile(randomPatterns(MaxPatterns+1, 5, alphabet)...); err == nil || !strings.Contains(err.Error(), fmt.Sprint(MaxPatterns)) {
		t.Errorf("too many patterns gave %v", err)
	}
	if _, err := Compile(randomPatterns(200, 40, "ab????????")...); err == nil || !strings.Contains(err.Error(), "limit is") {
		t.Errorf("an exponential set gave %v", err)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"blog", " A?[a-f2].onion ", "[", "[a-", "\xff"} {
		f.Add(seed, []byte("a key"))
	}
	f.Fuzz(func(t *testing.T, text string, head []byte) {
		set, err := Compile(text)
		if err != nil {
			return
		}
		var key [32]byte
		copy(key[:], head)
		if again := mustCompile(t, set.Texts()...); !slices.Equal(again.Automaton(), set.Automaton()) || set.Match(&key) != oracle(set)(&key) {
			t.Errorf("%q was misread", text)
		}
	})
}

func BenchmarkCompile(b *testing.B) {
	for _, count := range []int{1, 1000, 100_000} {
		texts := randomPatterns(count, 10, alphabet)
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				mustCompile(b, texts...)
			}
		})
	}
}
