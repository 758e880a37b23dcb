package csv

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/plugins/format/formattest"
	"github.com/starload/starload/sdk"
)

func BenchmarkDecode(b *testing.B) {
	req := format.Request{Fields: formattest.Fields("n:bigint", "at:timestamp", "amount:decimal(12,2)", "a", "b", "c", "d", "e", "f", "g")}
	random := rand.New(rand.NewPCG(1, 2))
	plain := []byte("n,at,amount,a,b,c,d,e,f,g\n")
	for i := range 500_000 {
		at := time.Unix(1_767_225_600+random.Int64N(365*86400), 0).UTC()
		plain = fmt.Appendf(plain, "%d,%s,%d.%02d,CUSTOMER-%011d,P%d,S%d,E%05d,promo-%d,%s,R%d\n", 5_000_000+i, at.Format(time.DateTime),
			random.IntN(2000), random.IntN(100), random.IntN(1e6), random.IntN(1e5), random.IntN(500), random.IntN(2e4), random.IntN(200),
			[]string{"web", "store", "phone", "partner"}[random.IntN(4)], random.IntN(50))
	}
	quoted := bytes.ReplaceAll(bytes.ReplaceAll(plain, []byte(","), []byte(`","`)), []byte("\n"), []byte("\"\n\""))
	for name, data := range map[string][]byte{
		"plain":  plain,
		"crlf":   bytes.ReplaceAll(plain, []byte("\n"), []byte("\r\n")),
		"quoted": append([]byte(`"`), quoted[:len(quoted)-1]...),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				if err := (Format{}).Decode(b.Context(), format.Input{Reader: bytes.NewReader(data)}, req, func(*sdk.Batch) error { return nil }); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
