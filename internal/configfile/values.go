package configfile

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// The functions here return the zero value after recording a fault.

const maxTextLength = 4000

func hasControl(text string) bool { return strings.ContainsFunc(text, unicode.IsControl) }

// letters returns a scalar as it is spelled, whatever type YAML would give it.
func (r *reader) letters(node *yaml.Node, what string) (string, bool) {
	text := strings.TrimSpace(node.Value)
	switch {
	case node.Kind != yaml.ScalarNode:
		r.fail(node, "%s must be a single value, not a list or a mapping", what)
	case node.Style&yaml.TaggedStyle != 0 && node.Tag != "!!str":
		r.fail(node, "%s has a YAML tag, which onionctl does not read; remove it, or quote the value", what)
	case text == "" || isNull(node) && text == "~":
		r.fail(node, "%s is empty; give it a value or remove it", what)
	case hasControl(text):
		r.fail(node, "%s holds a control character, such as a line break or a tab; remove it", what)
	case strings.ContainsRune(text, utf8.RuneError):
		r.fail(node, "%s is not valid UTF-8; save the file as UTF-8", what)
	case len(text) > maxTextLength:
		r.fail(node, "%s is longer than the limit of %d bytes", what, maxTextLength)
	default:
		return text, true
	}
	return "", false
}

// text is letters for values where null can only be a template's way to say nothing.
func (r *reader) text(node *yaml.Node, what string) (string, bool) {
	if isNull(node) {
		r.fail(node, "%s is empty; give it a value or remove it", what)
		return "", false
	}
	return r.letters(node, what)
}

func (r *reader) choice(node *yaml.Node, what string, choices ...string) string {
	text, ok := r.text(node, what)
	if ok && !slices.Contains(choices, strings.ToLower(text)) {
		r.fail(node, "%s cannot be %s; choose one of %s", what, quote(text), strings.Join(choices, ", "))
		return ""
	}
	return strings.ToLower(text)
}

func (r *reader) matching(node *yaml.Node, what string, form *regexp.Regexp, rule string) string {
	text, ok := r.text(node, what)
	if ok && !form.MatchString(text) {
		r.fail(node, "%s cannot be %s; %s", what, quote(text), rule)
		return ""
	}
	return text
}

func (r *reader) boolean(node *yaml.Node, what string) bool {
	text, ok := r.text(node, what)
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true
	case "false", "no", "off", "0":
		return false
	}
	if ok {
		r.fail(node, "%s must be true or false, not %s", what, quote(text))
	}
	return false
}

// number reads base 10 only: YAML would take 0100 for 64.
func (r *reader) number(node *yaml.Node, what string, low, high int) int {
	text, ok := r.text(node, what)
	number, err := strconv.Atoi(text)
	if ok && (err != nil || number < low || number > high) {
		r.fail(node, "%s must be a whole number from %d to %d, not %s", what, low, high, quote(text))
		return 0
	}
	return number
}

func (r *reader) duration(node *yaml.Node, what string) (time.Duration, bool) {
	text, ok := r.text(node, what)
	duration, err := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
	if ok && (err != nil || duration < 0) {
		r.fail(node, "%s must be a time with a unit of s, m or h, as in 90s or 1h30m, not %s", what, quote(text))
		return 0, false
	}
	return duration, ok
}

func (r *reader) path(node *yaml.Node, what string) string {
	text, ok := r.text(node, what)
	if !ok {
		return ""
	}
	path, err := absolutePath(text, r.folderOf(node))
	if err != nil {
		r.fail(node, "%s: %v", what, err)
	}
	return path
}

// folderOf returns where a node's relative paths start; "" is the working directory.
func (r *reader) folderOf(node *yaml.Node) string {
	if _, ok := r.outside[node]; ok {
		return ""
	}
	return filepath.Dir(r.cfg.Path)
}
