package debezium

import (
	"bytes"

	"github.com/starload/starload/plugins/format/json"
)

// Unwrapper takes message keys out of their {schema, payload} wrappers. It is not safe for concurrent use.
type Unwrapper struct{ scanner *json.Scanner }

// NewUnwrapper returns an Unwrapper.
func NewUnwrapper() *Unwrapper { return &Unwrapper{json.NewScanner(envelopePaths[:atOp]...)} }

// Unwrap returns a key that has no wrapper as it is.
func (u *Unwrapper) Unwrap(key []byte) (payload, schema []byte) {
	if !bytes.HasPrefix(key, []byte("{")) {
		return key, nil
	}
	values, err := u.scanner.Scan(key)
	if err != nil || values[atSchema].Kind != json.Object || values[atPayload].Kind == json.Absent {
		return key, nil
	}
	return values[atPayload].Raw(key), values[atSchema].Raw(key)
}
