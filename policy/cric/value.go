package cric

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/jobfit/jobfit/internal/text"
)

var decimal = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// value is a field of a queue. CRIC and AGIS write numbers, booleans and null both as such
// and as text, so each is read from its text. The zero value is a field that is absent.
type value struct {
	kind jsontext.Kind
	// text is a string's content, or the JSON of anything else.
	text string
}

func (v *value) UnmarshalJSON(data []byte) error {
	v.kind, v.text = jsontext.Value(data).Kind(), string(data)
	if v.kind == '"' {
		return json.Unmarshal(data, &v.text)
	}
	return nil
}

// word is the value's text, or "" for each of the ways to write that there is none.
func (v value) word() string {
	word := strings.TrimSpace(v.text)
	if strings.EqualFold(word, "null") || strings.EqualFold(word, "none") {
		return ""
	}
	return word
}

func (v value) unset() bool { return v.word() == "" }

// name is the value as the name of something, or "".
func (v value) name() string {
	if v.kind != '"' && v.kind != '0' {
		return ""
	}
	return v.word()
}

func (v value) number() (float64, bool) {
	n, err := strconv.ParseFloat(v.word(), 64)
	return n, err == nil && decimal.MatchString(v.word())
}

func (v value) boolean() (on, ok bool) {
	switch strings.ToLower(v.word()) {
	case "true", "yes", "on", "1", "1.0":
		return true, true
	case "false", "no", "off", "0", "0.0":
		return false, true
	}
	return false, false
}

// String shows the value in a message, much as the file has it.
func (v value) String() string {
	switch v.kind {
	case 0:
		return "absent"
	case '"':
		return text.Quote(v.text)
	}
	return text.Line(text.Cut(v.text, 40))
}

func formatNumber(n float64) string {
	return strconv.FormatFloat(n, 'f', -1, 64)
}
