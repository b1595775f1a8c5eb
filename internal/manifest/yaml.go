package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/jobfit/jobfit/internal/text"
)

const (
	// maxAliasBytes is how much a file's aliases may add to it.
	maxAliasBytes = 8 << 20
	// maxDepth ends an alias that holds itself.
	maxDepth = 1000
)

var (
	yamlErrorLine = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	// kubectl reads YAML 1.1, in which these words are booleans.
	yamlBooleans = map[string]bool{
		"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
		"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
	}
)

// parseYAML turns each document into JSON. It walks the parser's tree itself because the ready-made
// converters lose line numbers, let aliases of long strings grow without bound, and cannot tell a
// repeated key from one that overrides a merged ("<<") one.
func parseYAML(text []byte) ([]document, error) {
	var documents []document
	var c converter
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, syntaxError(err, text)
		}
		if len(root.Content) == 0 || root.Content[0].ShortTag() == "!!null" {
			continue
		}
		c.out = nil
		if err := c.value(root.Content[0], 0, false); err != nil {
			return nil, err
		}
		documents = append(documents, document{root.Content[0].Line, c.out})
	}
}

func syntaxError(err error, source []byte) error {
	detail, line := err.Error(), 0
	if match := yamlErrorLine.FindStringSubmatch(detail); match != nil {
		detail = detail[len(match[0]):]
		line, _ = strconv.Atoi(match[1])
	}
	return lineError{line, fmt.Sprintf("not valid YAML: %s; %s", text.Cut(detail, 120), text.YAMLRemedy(source))}
}

func repeatedKey(line int, key string) error {
	return lineError{line, fmt.Sprintf(`the key %s is repeated; remove one, or put "---" between two objects`, text.Quote(key))}
}

type converter struct {
	out []byte
	// aliasBytes is what the aliases have added so far, in all documents.
	aliasBytes int
}

// visit follows an alias, and charges each node that is reached through one.
func (c *converter) visit(n *yaml.Node, depth int, aliased bool) (*yaml.Node, bool, error) {
	if n.Kind == yaml.AliasNode {
		n, aliased = n.Alias, true
	}
	if aliased {
		c.aliasBytes += len(n.Value) + len(`"":"",`)
	}
	switch {
	case c.aliasBytes > maxAliasBytes:
		return nil, false, lineError{n.Line, fmt.Sprintf("aliases expand to more than %d MiB; write the values out", maxAliasBytes>>20)}
	case depth > maxDepth:
		return nil, false, lineError{n.Line, fmt.Sprintf("nested more than %d deep; check for an alias that holds itself", maxDepth)}
	}
	return n, aliased, nil
}

func (c *converter) value(n *yaml.Node, depth int, aliased bool) error {
	n, aliased, err := c.visit(n, depth, aliased)
	if err != nil {
		return err
	}
	switch n.Kind {
	case yaml.MappingNode:
		c.out = append(c.out, '{')
		err = c.members(n, map[string]bool{}, depth, aliased)
		c.out = append(c.out, '}')
	case yaml.SequenceNode:
		c.out = append(c.out, '[')
		for i := 0; i < len(n.Content) && err == nil; i++ {
			if i > 0 {
				c.out = append(c.out, ',')
			}
			err = c.value(n.Content[i], depth+1, aliased)
		}
		c.out = append(c.out, ']')
	default:
		err = c.scalar(n)
	}
	return err
}

// members writes the keys of a mapping that are not yet written: its own first, then the merged ones.
func (c *converter) members(n *yaml.Node, written map[string]bool, depth int, aliased bool) error {
	var merged []*yaml.Node
	own := map[string]bool{}
	for i := 0; i < len(n.Content); i += 2 {
		key, _, err := c.visit(n.Content[i], depth, aliased)
		switch {
		case err != nil:
			return err
		case key.Kind != yaml.ScalarNode:
			return lineError{key.Line, "a key is not plain text; if this is a template with {{ }}, render it first"}
		case key.Tag == "!!merge":
			merged = append(merged, n.Content[i+1])
			continue
		case own[key.Value]:
			return repeatedKey(n.Content[i].Line, key.Value)
		}
		own[key.Value] = true
		if written[key.Value] {
			continue
		}
		if len(written) > 0 {
			c.out = append(c.out, ',')
		}
		written[key.Value] = true
		c.quote(key.Value)
		c.out = append(c.out, ':')
		if err := c.value(n.Content[i+1], depth+1, aliased); err != nil {
			return err
		}
	}
	return c.merge(merged, written, depth+1, aliased)
}

func (c *converter) merge(sources []*yaml.Node, written map[string]bool, depth int, aliased bool) error {
	for _, source := range sources {
		n, aliased, err := c.visit(source, depth, aliased)
		switch {
		case err != nil:
		case n.Kind == yaml.MappingNode:
			err = c.members(n, written, depth, aliased)
		case n.Kind == yaml.SequenceNode:
			err = c.merge(n.Content, written, depth+1, aliased)
		default:
			err = lineError{source.Line, `"<<" merges mappings only; give it an alias of one`}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *converter) scalar(n *yaml.Node) error {
	var err error
	switch n.ShortTag() {
	case "!!null":
		c.out = append(c.out, "null"...)
	case "!!bool":
		var b bool
		err = n.Decode(&b)
		c.out = strconv.AppendBool(c.out, b)
	case "!!int", "!!float":
		err = c.number(n)
	default:
		if b, isBoolean := yamlBooleans[n.Value]; isBoolean && n.Style == 0 {
			c.out = strconv.AppendBool(c.out, b)
		} else {
			c.quote(n.Value)
		}
	}
	if err != nil {
		return lineError{n.Line, fmt.Sprintf("%s is not a valid %s; remove the tag", text.Quote(n.Value), n.ShortTag())}
	}
	return nil
}

func (c *converter) number(n *yaml.Node) error {
	var whole int64
	if n.ShortTag() == "!!int" && n.Decode(&whole) == nil {
		c.out = strconv.AppendInt(c.out, whole, 10)
		return nil
	}
	var f float64
	if err := n.Decode(&f); err != nil {
		return err
	}
	// What JSON or a float cannot hold stays text, so that whoever reads the field can name it.
	if math.IsNaN(f) || math.IsInf(f, 0) || (f == 0 && strings.ContainsAny(n.Value, "123456789")) {
		c.quote(n.Value)
	} else {
		c.out = jsontext.AppendFloat(c.out, f, 64)
	}
	return nil
}

func (c *converter) quote(s string) {
	// The one error is invalid UTF-8, which read has refused.
	c.out, _ = jsontext.AppendQuote(c.out, s)
}
