package yamlfile

import (
	"strings"

	"go.yaml.in/yaml/v4"
)

// Kind is the shape of a Node.
type Kind int

// The shapes.
const (
	Scalar Kind = iota
	List
	Map
)

// Node is a value in a file. All the aliases of a value share its Node.
type Node struct {
	Kind   Kind
	Line   int
	Text   string  // of a Scalar, as spelt
	Items  []*Node // of a List
	Fields []Field // of a Map
	// Anchored is set if the value, or one inside it, has an anchor.
	Anchored bool

	plain       bool // neither quoted nor tagged as text
	size, depth int  // with aliases expanded
}

// Field is an entry of a Map.
type Field struct {
	Name  string
	Line  int
	Value *Node
}

// IsNull reports whether n is empty, null or ~.
func (n *Node) IsNull() bool {
	return n.plain && (n.Text == "" || n.Text == "~" || strings.EqualFold(n.Text, "null"))
}

// Field returns the entry with the given name or, if there is none, a null at n's own line.
func (n *Node) Field(name string) Field {
	for _, f := range n.Fields {
		if f.Name == name {
			return f
		}
	}
	return Field{name, n.Line, &Node{Line: n.Line, plain: true}}
}

// Each returns the items of a list, nothing for null, and any other value as the only item.
func (n *Node) Each() []*Node {
	if n.Kind == List || n.IsNull() {
		return n.Items
	}
	return []*Node{n}
}

// resolver turns the parser's tree into Nodes, within the limits.
type resolver struct {
	anchors  map[*yaml.Node]*Node
	expanded int
}

func (r *resolver) resolve(y *yaml.Node, depth int) (n *Node, err error) {
	const perValue = 8
	before := r.expanded
	if y.Kind == yaml.AliasNode {
		if n = r.anchors[y.Alias]; n == nil {
			return nil, Errorf(y.Line, "the alias *%.40s is inside its own anchor", y.Value)
		}
		r.expanded += n.size
		return n, r.within(y.Line, depth+n.depth)
	}
	r.expanded += perValue + len(y.Value)
	if err := r.within(y.Line, depth); err != nil {
		return nil, err
	}
	if y.Tag == "!" || y.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(y.Tag, "!!") {
		return nil, Errorf(y.Line, "YAML takes %.40s for a tag and would drop it; put the value in quotes", y.Tag)
	}
	n = &Node{Line: y.Line, Anchored: y.Anchor != ""}
	children := make([]*Node, len(y.Content))
	for i, c := range y.Content {
		if children[i], err = r.resolve(c, depth+1); err != nil {
			return nil, err
		}
		n.depth, n.Anchored = max(n.depth, children[i].depth+1), n.Anchored || c.Kind != yaml.AliasNode && children[i].Anchored
	}
	switch y.Kind {
	case yaml.SequenceNode:
		n.Kind, n.Items = List, children
	case yaml.MappingNode:
		n.Kind = Map
		n.Fields, err = fields(children, y.Style&yaml.FlowStyle != 0)
	default:
		n.Text, n.plain = y.Value, y.Style == 0 || y.Style == yaml.TaggedStyle && y.Tag != "!!str"
	}
	if n.size = r.expanded - before; y.Anchor != "" {
		r.anchors[y] = n
	}
	return n, err
}

func (r *resolver) within(line, depth int) error {
	switch {
	case depth > maxDepth:
		return tooDeep(line)
	case r.expanded > maxExpanded:
		return Errorf(line, "aliases expand the file past the limit of %d MiB", maxExpanded>>20)
	}
	return nil
}

func tooDeep(line int) error {
	return Errorf(line, "values are nested deeper than the limit of %d", maxDepth)
}

// fields pairs keys with values. A map's own entries win over merged ones, and earlier merges over later.
func fields(pairs []*Node, inBraces bool) ([]Field, error) {
	var own, merged []Field
	lines := make(map[string]int, len(pairs)/2)
	for i := 0; i < len(pairs); i += 2 {
		key, value := pairs[i], pairs[i+1]
		switch first, twice := lines[key.Text]; {
		case key.Kind != Scalar:
			return nil, Errorf(key.Line, "a key must be a word; put a value that starts with { in quotes")
		case inBraces && i > 0 && pairs[i-1].plain && key.plain && value.plain && value.Text == "":
			return nil, Errorf(key.Line, "%.40q has no value; inside { } a comma ends a value, so put one that has commas in quotes", key.Text)
		case key.plain && key.Text == "<<":
			for _, from := range value.Each() {
				if from.Kind != Map {
					return nil, Errorf(key.Line, "<< takes the alias of a map, such as *defaults")
				}
				merged = append(merged, from.Fields...)
			}
		case twice:
			return nil, Errorf(key.Line, "%.60s is already given on line %d; remove one, or start a new item with -", key.Text, first)
		default:
			lines[key.Text], own = key.Line, append(own, Field{key.Text, key.Line, value})
		}
	}
	for _, f := range merged {
		if _, given := lines[f.Name]; !given {
			lines[f.Name], own = f.Line, append(own, f)
		}
	}
	return own, nil
}
