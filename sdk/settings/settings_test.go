package settings_test

import (
	"encoding/json"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/starload/starload/sdk/settings"
)

type values = settings.Values

type Retry struct {
	Tries uint8 `default:"3"`
}

func (r Retry) Validate() []settings.Problem {
	if r.Tries == 0 {
		return []settings.Problem{{Path: []string{"tries"}, Message: "must be at least 1"}}
	}
	return nil
}

type login struct {
	User     string `setting:",required,short"`
	Password string `setting:",secret"`
}

func (l *login) Validate() []settings.Problem {
	if l.User == "" || l.User == "root" {
		return []settings.Problem{{Message: "needs an ordinary user"}}
	}
	return nil
}

type server struct {
	Retry
	URL      string        `setting:"url,required,secret" help:"where to connect"`
	Format   string        `default:"json" oneof:"json avro"`
	MaxWait  time.Duration `default:"10s"`
	Follow   bool
	Port     *int
	Share    float64
	Topics   []string          `default:"a b"`
	Headers  map[string]string `setting:",secret"`
	Address  netip.Addr
	PIN      int `setting:",secret"`
	Login    *login
	Backups  []login
	Fallback Retry
	Cache    chan int `setting:"-"`
}

func TestDecodeFillsDefaults(t *testing.T) {
	got, problems := settings.Decode[server](values{"url": "u", "format": "", "port": "", "max_wait": nil})
	require.Empty(t, problems)
	assert.Equal(t, server{
		Retry: Retry{3}, URL: "u", Format: "json", MaxWait: 10 * time.Second, Topics: []string{"a", "b"}, Fallback: Retry{3},
	}, got)
}

func TestDecodeGivesTextItsType(t *testing.T) {
	got, problems := settings.Decode[server](values{
		"url": "1.10", "tries": "010", "format": "avro", "max_wait": "1m30s", "follow": "Yes", "port": "0", "share": "0.5",
		"topics": "", "headers": values{"a.b": "c"}, "address": "127.0.0.1", "login": "etl",
		"backups": values{"user": "spare"},
	})
	require.Empty(t, problems)
	assert.Equal(t, server{
		Retry: Retry{10}, URL: "1.10", Format: "avro", MaxWait: 90 * time.Second, Follow: true, Port: new(0), Share: 0.5,
		Topics: []string{""}, Headers: map[string]string{"a.b": "c"}, Address: netip.MustParseAddr("127.0.0.1"),
		Login: &login{User: "etl"}, Backups: []login{{User: "spare"}}, Fallback: Retry{3},
	}, got)
}

func TestDecodeReportsEachMistakeOnce(t *testing.T) {
	_, problems := settings.Decode[server](values{
		"ulr": "u", "tries": "300", "format": "jsno", "max_wait": "30", "follow": "maybe", "port": "8o", "share": "NaN",
		"topics": []any{"a", values{}}, "headers": "x", "pin": "hunter2", "login": nil,
		"backups": []any{"root", values{"user": "a", "colour": "red"}}, "fallback": values{"tries": "0"},
	})
	assert.EqualError(t, settings.Problems(problems), `ulr: unknown setting; did you mean "url"?
tries: "300" is out of range
format: "jsno" is not a choice; did you mean "json"?
max_wait: "30" is not a duration; write a number and its unit, as in 500ms, 30s, 5m or 2h
follow: "maybe" is neither true nor false
port: "8o" is not an integer
share: "NaN" is not a number
topics.1: must be a single value, not a map
headers: must be a map, as in {name: value}, not a single value
pin: the value is not an integer
login.user: is required
backups.0: needs an ordinary user
backups.1.colour: unknown setting; choose from user, password
fallback.tries: must be at least 1`)
}

func TestEmbeddedChecksRunOnce(t *testing.T) {
	_, problems := settings.Decode[server](values{"tries": "0"})
	assert.EqualError(t, settings.Problems(problems), "url: is required: where to connect\ntries: must be at least 1")
}

func TestRestTakesOtherSettings(t *testing.T) {
	type block struct {
		Plugin string
		Rest   values `setting:",rest"`
	}
	got, problems := settings.Decode[block](values{"plugin": "file", "path": []any{"a"}})
	require.Empty(t, problems)
	assert.Equal(t, block{"file", values{"path": []any{"a"}}}, got)
}

func TestNamesAreSnakeCase(t *testing.T) {
	var names []string
	for _, s := range settings.Describe[struct{ CAFile, SHA256, URLs, GroupID, OnRewrite, S3Bucket, TLS string }]() {
		names = append(names, s.Name)
	}
	assert.Equal(t, []string{"ca_file", "sha256", "urls", "group_id", "on_rewrite", "s3_bucket", "tls"}, names)
}

func TestCheckWorksFromSpecsSentAsJSON(t *testing.T) {
	sent, err := json.Marshal(settings.Describe[server]())
	require.NoError(t, err)
	var specs []settings.Spec
	require.NoError(t, json.Unmarshal(sent, &specs))

	assert.Empty(t, settings.Check(specs, values{"url": "u", "topics": "t"}))
	assert.EqualError(t, settings.Problems(settings.Check(specs, values{"url": "", "port": "x", "login": values{"usr": "a"}})),
		`url: must not be empty: where to connect
port: "x" is not an integer
login.usr: unknown setting; did you mean "user"?`)
}

func TestMaskHidesSecretsInAnyShape(t *testing.T) {
	given := values{
		"url": []any{"u"}, "format": "json", "headers": values{"token": "t"},
		"login": values{"user": "a", "password": "p"}, "backups": values{"password": "q"},
	}
	const m = settings.Masked
	assert.Equal(t, values{
		"url": []any{m}, "format": "json", "headers": values{"token": m},
		"login": values{"user": "a", "password": m}, "backups": values{"password": m},
	}, settings.Mask(settings.Describe[server](), given))
	assert.Equal(t, []any{"u"}, given["url"])
}

func TestSecretsIncludePasswordsAlone(t *testing.T) {
	for secret, passwords := range map[string][]string{
		"postgres://etl:p%40ss@db/star":        {"p%40ss", "p@ss"},
		"postgres://etl:a/b@c@db:x/star":       {"a/b@c"},
		"postgres://etl@db:5432/star":          nil,
		"redis://:pw@cache":                    {"pw"},
		"etl:pw@tcp(db)/star":                  {"pw"},
		"postgres://db/star?password=pw&ssl=1": {"pw"},
		"host=db password='p w' user=etl":      {"p w"},
	} {
		assert.Equal(t, append([]string{secret}, passwords...), settings.Secrets(settings.Describe[server](), values{"url": secret}))
	}
}

func TestLikely(t *testing.T) {
	known := []string{"by", "at", "key", "changed_at", "columns", "source"}
	for name, want := range map[string]string{
		"changedAt": "changed_at", "colums": "columns", "sources": "source", "kye": "key", "keys": "key", "on": "", "table": "",
	} {
		assert.Equal(t, want, settings.Likely(name, known), name)
	}
}

func TestJSONSchema(t *testing.T) {
	got, err := json.Marshal(settings.JSONSchema(settings.Describe[struct {
		Hosts []string `setting:",required" help:"where"`
		Level int      `default:"1" oneof:"1 2"`
	}]()))
	require.NoError(t, err)
	const text = `{"type": ["string", "number", "boolean", "null"]}`
	assert.JSONEq(t, `{"type": "object", "additionalProperties": false, "required": ["hosts"], "properties": {
		"hosts": {"description": "where", "anyOf": [{"type": "array", "items": `+text+`}, `+text+`]},
		"level": {"default": 1, "anyOf": [{"enum": [1, 2]}, {"type": "string", "pattern": "\\$\\{"}]}}}`, string(got))
}
