package message

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"sync"

	"github.com/google/uuid"
	library "github.com/twmb/avro"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/plugins/kafka/cluster"
	"github.com/starload/starload/plugins/tlsconfig"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/settings"
)

// RegistrySettings say where a Confluent schema registry is.
type RegistrySettings struct {
	URL      string         `setting:"url,required,short" help:"the registry's address, as in https://registry.example:8081"`
	User     string         `help:"the user's name, or an API key"`
	Password string         `setting:"password,secret" help:"the password, or the API key's secret"`
	TLS      *tlsconfig.TLS `setting:"tls" help:"the certificates to use for https"`
}

// Validate implements the method that package settings describes.
func (s RegistrySettings) Validate() []settings.Problem {
	switch u, err := url.Parse(s.URL); {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return []settings.Problem{{Path: []string{"url"}, Message: "must begin with http:// or https://"}}
	case u.User != nil:
		return []settings.Problem{{Path: []string{"url"}, Message: "must not hold a login: set user and password, which stay out of logs"}}
	}
	return nil
}

// Registry fetches and remembers schemas. It is safe for concurrent use.
type Registry struct {
	RegistrySettings
	client *http.Client

	mu    sync.Mutex
	known map[string]string
}

// Open does not connect yet.
func (s RegistrySettings) Open(env sdk.Env) (*Registry, error) {
	config, err := s.TLS.Config(env)
	if err != nil {
		return nil, fmt.Errorf("registry.%w", err)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = config
	return &Registry{RegistrySettings: s, client: &http.Client{Transport: transport, Timeout: cluster.Timeout}, known: map[string]string{}}, nil
}

// Close closes the idle connections.
func (r *Registry) Close() { r.client.CloseIdleConnections() }

// The sizes of the references to a schema, which begin with a byte that is 0 or 1.
const idSize, guidSize = 1 + 4, 1 + 16

// frame splits an Avro key or value into its schema's reference and its datum. Newer serializers may put the
// reference in a header. It is nil if there is none.
func frame(data, header []byte) (reference, datum []byte) {
	switch {
	case len(header) == idSize && header[0] == 0 || len(header) == guidSize && header[0] == 1:
		return header, data
	case len(data) >= idSize && data[0] == 0:
		return data[:idSize], data[idSize:]
	}
	return nil, data
}

// unreadable is the fault of a message, as opposed to one of the registry.
type unreadable struct{ error }

// maxSchemas bounds the schemas that are remembered, and those that one schema may refer to.
const maxSchemas = 1000

// schema returns the Avro schema of a reference, with the types that it takes from other schemas written out.
func (r *Registry) schema(ctx context.Context, reference []byte) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if schema, ok := r.known[string(reference)]; ok {
		return schema, nil
	}
	path := []string{"schemas", "ids", strconv.FormatUint(uint64(binary.BigEndian.Uint32(reference[1:])), 10)}
	if len(reference) == guidSize {
		path = []string{"schemas", "guids", uuid.UUID(reference[1:]).String()}
	}
	schema, err := r.resolve(ctx, path, new(library.SchemaCache), map[string]bool{})
	if err != nil {
		return "", err
	}
	if len(r.known) >= maxSchemas {
		clear(r.known)
	}
	r.known[string(reference)] = schema
	return schema, nil
}

type registered struct {
	Schema, SchemaType string
	References         []struct {
		Subject string
		Version int
	}
	ErrorCode int `json:"error_code"`
}

func (r *Registry) resolve(ctx context.Context, path []string, types *library.SchemaCache, visited map[string]bool) (string, error) {
	found, err := r.get(ctx, path)
	if err != nil {
		return "", err
	}
	if found.SchemaType != "" && found.SchemaType != "AVRO" {
		return "", unreadable{fmt.Errorf("its schema, %s, is %s and not Avro", path[2], found.SchemaType)}
	}
	for _, reference := range found.References {
		path := []string{"subjects", url.PathEscape(reference.Subject), "versions", strconv.Itoa(reference.Version)}
		if name := fmt.Sprint(path); !visited[name] && len(visited) < maxSchemas {
			visited[name] = true
			if _, err := r.resolve(ctx, path, types, visited); err != nil {
				return "", err
			}
		}
	}
	parsed, err := types.Parse(found.Schema, library.WithLaxNames(nil))
	if err != nil {
		return "", unreadable{fmt.Errorf("its schema is not valid: %w", err)}
	}
	return parsed.String(), nil
}

func (r *Registry) get(ctx context.Context, path []string) (found registered, err error) {
	address, err := url.JoinPath(r.URL, path...)
	if err != nil {
		return found, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return found, err
	}
	if req.Header.Set("Accept", "application/vnd.schemaregistry.v1+json, application/json"); r.User != "" {
		req.SetBasicAuth(r.User, r.Password)
	}
	response, err := r.client.Do(req)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return found, fmt.Errorf("schema registry: %w; set registry.tls.ca to the authority that signed its certificate", err)
	} else if err != nil {
		return found, sdk.Retry(fmt.Errorf("schema registry: %w", err))
	}
	defer response.Body.Close()
	err = json.NewDecoder(io.LimitReader(response.Body, format.MaxRecord)).Decode(&found)
	const noSuchSchema = 40403
	switch status := response.StatusCode; {
	case status == http.StatusOK && err == nil && found.Schema != "":
		return found, nil
	case found.ErrorCode == noSuchSchema && path[0] == "schemas":
		return found, unreadable{fmt.Errorf("the registry has no schema %s", path[2])}
	case status == http.StatusOK:
		return found, sdk.Retry(fmt.Errorf("schema registry: %s did not answer with a whole schema", address))
	case status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout:
		return found, sdk.Retry(fmt.Errorf("schema registry: %s answered %s", address, response.Status))
	}
	return found, fmt.Errorf("schema registry: %s answered %s; check the registry's url, user and password", address, response.Status)
}
