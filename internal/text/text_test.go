package text

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLineEscapesWhatATerminalActsOn(t *testing.T) {
	assert.Equal(t, `a\x1b[2J\nb\t\u202e\u009b é × 漢 �`, Line("a\x1b[2J\nb\t\u202e\u009b é × 漢 \xff"))
	assert.Equal(t, "a\\r\nb", Lines("a\r\nb"))
}

func TestCutCountsCharacters(t *testing.T) {
	assert.Equal(t, "ééé", Cut("ééé", 3))
	assert.Equal(t, "éé…", Cut("éééé", 3))
	assert.Equal(t, `"`+strings.Repeat("x", 39)+`…"`, Quote(strings.Repeat("x", 1000)))
}
