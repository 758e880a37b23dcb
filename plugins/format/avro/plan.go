package avro

import (
	"strings"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk"
)

// plan says what is wanted of a value. A nil plan wants nothing.
type plan struct {
	fields   []int   // that take the value itself
	children []*plan // for each child of a record or union, or nil
}

// child returns the plan of a record's field or a union's branch.
func (p *plan) child(i int) *plan {
	if p == nil || p.children == nil {
		return nil
	}
	return p.children[i]
}

// cell is a wanted value in a record: its type, which is no union, and where it starts. A nil node is null.
type cell struct {
	node *node
	at   int
	scalar
}

// planner follows the path of one wanted field through a schema.
type planner struct {
	field int
	ends  []*node  // the types that the path can end at
	names []string // that were passed, for the error if it ends nowhere
}

func (p *planner) follow(into *plan, n *node, prefix string, path []string) error {
	if len(path) == 0 && n.kind != union {
		if n.kind != null {
			into.fields = append(into.fields, p.field)
		}
		p.ends = append(p.ends, n)
		return nil
	}
	child := func(i int) *plan {
		if into.children == nil {
			into.children = make([]*plan, len(n.children))
		}
		if into.children[i] == nil {
			into.children[i] = new(plan)
		}
		return into.children[i]
	}
	switch n.kind {
	case union:
		for i, branch := range n.children {
			if err := p.follow(child(i), branch, prefix, path); err != nil {
				return err
			}
		}
	case record:
		for _, name := range n.names {
			p.names = append(p.names, prefix+name)
		}
		i, err := format.Match(n.names, path[0])
		if i < 0 {
			return err
		}
		return p.follow(child(i), n.children[i], prefix+n.names[i]+".", path[1:])
	}
	return nil
}

// want adds a field to a plan, and returns the types that its values can have.
func want(root *plan, schema *node, index int, f sdk.Field) ([]*node, error) {
	p := planner{field: index}
	if err := p.follow(root, schema, "", strings.Split(f.Name, ".")); err != nil {
		return nil, err
	}
	if len(p.ends) == 0 && !f.Optional {
		return nil, format.Missing(f.Name, p.names)
	}
	return p.ends, nil
}

// walk checks a value, moves past it, and notes where the wanted ones are.
func (c *cursor) walk(n *node, p *plan, cells []cell, depth int) {
	for n.kind == union {
		i, ok := c.index(len(n.children))
		if !ok {
			return
		}
		n, p = n.children[i], p.child(i)
	}
	at, value := c.at, scalar{}
	switch n.kind {
	case record:
		for i, entered := 0, c.enter(depth); entered && i < len(n.children); i++ {
			c.walk(n.children[i], p.child(i), cells, depth+1)
		}
	case list, mapping:
		c.skipItems(n, depth)
	default:
		value = c.scalar(n)
	}
	if p != nil {
		for _, field := range p.fields {
			cells[field] = cell{n, at, value}
		}
	}
}

func (c *cursor) skipItems(n *node, depth int) {
	c.items(n, depth, func([]byte) { c.walk(n.children[0], nil, nil, depth+1) })
}
