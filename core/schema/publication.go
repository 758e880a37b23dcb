package schema

import (
	"slices"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk/column"
)

// A publication takes a dimension from one change to a later one. It has all the rows of each member that changed in
// between, as they then were, and a last row that counts them. Its parts may come twice, and in any order.
//
// Each row has the columns below, and then the dimension's, less its surrogate key. This is a stored format.
var (
	PublishedOrigin = private("origin", column.Text)    // the manager's pipeline, the dimension and its lineage
	PublishedAfter  = private("after", column.BigInt)   // 0 if the publication holds the whole dimension
	PublishedChange = private("change", column.BigInt)  // to which it leads
	PublishedKey    = private("key", column.BigInt)     // null in the last row
	PublishedErased = private("erased", column.Text)    // an erased member's naturalkey.ID
	PublishedRows   = private("rows", column.BigInt)    // this and the rest only in the last row
	PublishedAs     = private("release", column.BigInt) // the release at that change
	PublishedLive   = private("live", column.BigInt)    // the last release that replicas may apply
	PublishedShape  = private("shape", column.Text)     // a Shape, as JSON

	Envelope = []column.Field{
		PublishedOrigin, PublishedAfter, PublishedChange, PublishedKey, PublishedErased, PublishedRows, PublishedAs, PublishedLive, PublishedShape,
	}
)

func private(name string, kind column.Kind) column.Field {
	return kind.Field(pipeline.PrivatePrefix + name)
}

// PublishedFields returns the columns of the dimension's publications.
func (l *Dimension) PublishedFields() []column.Field { return slices.Concat(Envelope, l.Fields[1:]) }

// InboxFields returns the columns of a replica's inbox: a publication's less the origin, of which a replica has one.
func (l *Dimension) InboxFields() []column.Field { return l.PublishedFields()[1:] }
