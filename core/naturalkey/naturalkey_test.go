package naturalkey_test

import (
	"encoding/hex"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/stretchr/testify/assert"

	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/sdk/column"
)

func key(ignoreCase bool, parts ...string) string {
	arrays := make([]arrow.Array, len(parts))
	for i, part := range parts {
		arrays[i] = column.Texts(part)
	}
	v := column.View(naturalkey.Encode(naturalkey.Normalize(arrays, ignoreCase)))
	if v.IsNull(0) {
		return "blank"
	}
	return hex.EncodeToString(v.Bytes(0))
}

func TestWhichKeysAreEqual(t *testing.T) {
	for _, c := range []struct {
		a, b  string
		equal bool
	}{
		{key(false, " a\t"), key(false, "a"), true},
		{key(false, "\u00a0é\u3000"), key(false, "é"), true},
		{key(false, "a"), key(false, "A"), false},
		{key(true, "STRASSE"), key(true, "straße"), true},
		{key(false, "41", "7"), key(false, "4", "17"), false},
		{key(false, "x", ""), key(false, "", "x"), false},
		{key(false, "\x02a", "b"), key(false, "a", "\x02b"), false},
		{key(false, " ", ""), "blank", true},
	} {
		if (c.a == c.b) != c.equal {
			t.Errorf("%s and %s: want equal to be %v", c.a, c.b, c.equal)
		}
	}
}

// Change logs store these IDs, so they may never change, nor depend on an integer's width.
func TestIDsAreStable(t *testing.T) {
	for _, kind := range []column.Kind{column.SmallInt, column.Int, column.BigInt} {
		keys := naturalkey.Encode([]arrow.Array{column.Texts("east"), column.Ints(kind, -7)})
		b := column.NewBuilder(column.UUID.Type(), 1)
		id := naturalkey.IDs(keys)[0]
		id.AppendTo(b)
		stored := column.View(b.Finish())
		if got := hex.EncodeToString(stored.Bytes(0)); got != "6418f02b40f74826661e01ce7cce5b27" || naturalkey.IDAt(stored, 0) != id {
			t.Errorf("%s: the ID is %s", kind.Type(), got)
		}
	}
}

func TestIndexNumbersLikeAMap(t *testing.T) {
	var index naturalkey.Index
	numbers, random := map[naturalkey.ID]int{}, rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		id := naturalkey.ID{Hi: random.Uint64N(3) << 40, Lo: random.Uint64N(2000) * 0x9e3779b97f4a7c15}
		want, known := numbers[id]
		if found := index.Find(id); known && found != want || !known && found != -1 {
			t.Fatalf("found %v at %d", id, found)
		}
		if !known {
			want, numbers[id] = len(numbers), len(numbers)
		}
		if got, isNew := index.Add(id); got != want || isNew == known {
			t.Fatalf("added %v as %d, want %d", id, got, want)
		}
	}
}

func TestEncodingIsStable(t *testing.T) {
	long, null := strings.Repeat("x", 127), []int32{0, -1, -1}
	parts := []arrow.Array{column.Take(column.Ints(column.Int, 1), null), column.Take(column.Texts("a", long), []int32{0, 1, -1})}
	keys, alone := column.View(naturalkey.Encode(parts)), column.View(naturalkey.Encode(parts[:1]))
	assert.Equal(t, "\x09\x01\x00\x00\x00\x00\x00\x00\x00\x02a", string(keys.Bytes(0)))
	assert.Equal(t, "\x00\x80\x01"+long, string(keys.Bytes(1)))
	assert.Equal(t, "\x01\x00\x00\x00\x00\x00\x00\x00", string(alone.Bytes(0)))
	assert.Equal(t, []bool{false, true, true}, []bool{keys.IsNull(1), keys.IsNull(2), alone.IsNull(1)})

	many := column.TakeAll(parts, slices.Repeat([]int32{0, 1}, 300))
	assert.Equal(t, naturalkey.IDs(naturalkey.Encode(many)), naturalkey.Digests(many, 600))
}
