package settings

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

var booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

// setScalar gives a single value its type. The error never shows a secret.
func setScalar(s Spec, raw any, to reflect.Value) error {
	text, ok := raw.(string)
	if !ok {
		return fmt.Errorf("must be a single value, not %s", shape(raw))
	}
	shown := strconv.Quote(text)
	if s.Secret {
		shown = "the value"
	}
	if len(s.OneOf) > 0 && !slices.Contains(s.OneOf, text) {
		return fmt.Errorf("%s is not a choice%s", shown, Hint(text, s.OneOf))
	}
	if reader, ok := to.Addr().Interface().(encoding.TextUnmarshaler); ok {
		err := reader.UnmarshalText([]byte(text))
		if err != nil && s.Secret {
			return errors.New("the value is not valid")
		}
		return err
	}
	if complaint := parse(s.Type, text, to); complaint != "" {
		return errors.New(shown + " " + complaint)
	}
	return nil
}

// parse sets to from text, or says what is wrong with it.
func parse(typ, text string, to reflect.Value) (complaint string) {
	trimmed := strings.TrimSpace(text)
	switch typ {
	case typeText:
		to.SetString(text)
	case typeBoolean:
		b, ok := booleans[strings.ToLower(trimmed)]
		if !ok {
			return "is neither true nor false"
		}
		to.SetBool(b)
	case typeDuration:
		d, err := time.ParseDuration(trimmed)
		if err != nil || d < 0 {
			return "is not a duration; write a number and its unit, as in 500ms, 30s, 5m or 2h"
		}
		to.SetInt(int64(d))
	case typeNumber:
		f, err := strconv.ParseFloat(trimmed, to.Type().Bits())
		if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
			return "is not a number"
		}
		to.SetFloat(f)
	case typeInteger:
		n, err := strconv.ParseInt(trimmed, 10, 64)
		switch {
		case errors.Is(err, strconv.ErrSyntax):
			return "is not an integer"
		case err == nil && to.CanInt() && !to.OverflowInt(n):
			to.SetInt(n)
		case err == nil && to.CanUint() && n >= 0 && !to.OverflowUint(uint64(n)):
			to.SetUint(uint64(n))
		default:
			return "is out of range"
		}
	}
	return ""
}
