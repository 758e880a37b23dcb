package settings

// Decode fills a struct from values.
func Decode[S any](Values) (s S, problems []Problem) { return s, nil }

// Describe lists a struct's settings.
func Describe[S any]() []Spec { return nil }
