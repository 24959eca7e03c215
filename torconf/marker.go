package torconf

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const (
	formatVersion = 1
	notice        = "# onionctl overwrites everything up to the END line. Edit the file named above."
	endMarker     = "# END onionctl"
)

func beginMarker(owner string) string {
	return fmt.Sprintf("# BEGIN onionctl v%d %s", formatVersion, quote(owner))
}

// markerPattern forgives what editors do to comments: indentation, case, more hashes.
var markerPattern = regexp.MustCompile(`^\s*#+\s*(?i:(BEGIN|END)\s+onionctl)(?:\s+v(\d+)\s*(.*?))?\s*$`)

// span is a range of lines, from 1, with both ends.
type span struct{ first, last int }

func (s span) holds(line int) bool { return s.first <= line && line <= s.last }

// claim is what a BEGIN marker says. A damaged one has no owner.
type claim struct {
	line, version int
	owner         string
}

// markers is what a file's comments say of our block.
type markers struct {
	blocks []span // from a BEGIN to the END that follows it
	strays []int  // lines left over from a block that lost a marker
	claims []claim
}

func findMarkers(lines []string) markers {
	var m markers
	var seen []int
	open := 0
	for i, text := range lines {
		if !strings.Contains(text, "#") {
			continue
		}
		line := i + 1
		match := markerPattern.FindStringSubmatch(text)
		if match != nil || strings.TrimSpace(text) == notice {
			seen = append(seen, line)
		}
		switch {
		case match == nil:
		case strings.EqualFold(match[1], "BEGIN"):
			open = line
			m.claims = append(m.claims, readClaim(line, match[2], match[3]))
		case open != 0:
			m.blocks = append(m.blocks, span{open, line})
			open = 0
		}
	}
	for _, line := range seen {
		if !m.inBlock(line) {
			m.strays = append(m.strays, line)
		}
	}
	return m
}

func readClaim(line int, version, owner string) claim {
	c := claim{line: line}
	c.version, _ = strconv.Atoi(version)
	if strings.HasPrefix(owner, `"`) {
		c.owner, _, _ = unquote(owner)
	}
	return c
}

func (m markers) inBlock(line int) bool {
	for _, block := range m.blocks {
		if block.holds(line) {
			return true
		}
	}
	return false
}
