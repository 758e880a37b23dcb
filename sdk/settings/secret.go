package settings

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Masked is what [Mask] shows in place of a secret.
const Masked = "********"

// Mask returns a copy of values that is safe to show.
func Mask(specs []Spec, values Values) Values {
	return replaceSecrets(Spec{Type: typeBlock, Fields: specs}, values, func(string) string { return Masked }).(Values)
}

// Secrets returns the texts to redact from logs and errors, longest first: each secret value, and on its own any
// password inside one.
func Secrets(specs []Spec, values Values) []string {
	var secrets []string
	replaceSecrets(Spec{Type: typeBlock, Fields: specs}, values, func(secret string) string {
		secrets = append(append(secrets, secret), passwords(secret)...)
		return secret
	})
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.DeleteFunc(slices.Compact(secrets), func(s string) bool { return s == "" })
}

// replaceSecrets copies raw, passing each secret text through replace. It copes with values of the wrong shape.
func replaceSecrets(s Spec, raw any, replace func(string) string) any {
	switch value := raw.(type) {
	case []any:
		if s.Type == typeList {
			s = s.item()
		}
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = replaceSecrets(s, item, replace)
		}
		return items
	case Values:
		values := make(Values, len(value))
		for name, item := range value {
			values[name] = replaceSecrets(s.child(name), item, replace)
		}
		return values
	case string:
		if s.Type == typeList {
			s = s.item()
		}
		if s.Secret || slices.ContainsFunc(s.Fields, func(f Spec) bool { return f.Short && f.Secret }) {
			return replace(value)
		}
	}
	return raw
}

// child describes what stands under a name in a map or block.
func (s Spec) child(name string) Spec {
	if s.Type == typeList {
		return s.item().child(name)
	}
	for _, f := range s.Fields {
		if f.Name == name {
			f.Secret = f.Secret || s.Secret
			return f
		}
	}
	return s.item()
}

// passwordPatterns find passwords in URLs and key=value strings. They also work on one that does not parse, which is
// when an error is most likely to quote it.
var passwordPatterns = []*regexp.Regexp{
	regexp.MustCompile(`^(?:[\w+.-]+://)?[^:/@\s]*:([^/].*)@`),
	regexp.MustCompile(`://[^:/@]*:([^/?]*)@`),
	regexp.MustCompile(`(?i)password\s*=\s*'((?:\\.|[^'])*)'`),
	regexp.MustCompile(`(?i)password\s*=\s*([^'&\s]+)`),
}

func passwords(secret string) []string {
	var found []string
	for _, pattern := range passwordPatterns {
		for _, match := range pattern.FindAllStringSubmatch(secret, -1) {
			decoded, _ := url.PathUnescape(match[1])
			found = append(found, match[1], decoded)
		}
	}
	return found
}

// MaskPasswords hides the passwords of any URLs and key=value strings in a text that is not itself a secret.
func MaskPasswords(text string) string {
	for _, pattern := range passwordPatterns[1:] { // the first takes the whole text for an address
		for _, match := range slices.Backward(pattern.FindAllStringSubmatchIndex(text, -1)) {
			text = text[:match[2]] + Masked + text[match[3]:]
		}
	}
	return text
}
