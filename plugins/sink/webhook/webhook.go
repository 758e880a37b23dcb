// Package webhook is the sink that posts each row to a URL as a JSON object, at least once.
package webhook

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/starload/starload/plugins/format/json"
	"github.com/starload/starload/plugins/sink/rowid"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/settings"
)

// Settings are the sink's settings.
type Settings struct {
	URL           string        `setting:"url,required,secret" help:"where to post"`
	Authorization string        `setting:",secret" help:"the Authorization header, as in Bearer TOKEN"`
	Timeout       time.Duration `default:"30s" help:"how long to wait for each answer"`
}

// Validate implements the method that package settings describes.
func (s Settings) Validate() []settings.Problem {
	if u, err := url.Parse(s.URL); s.URL != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return []settings.Problem{{Path: []string{"url"}, Message: "must be a URL that starts with http:// or https://"}}
	}
	return nil
}

// Plugin describes the sink.
func Plugin() sdk.Plugin {
	return sdk.NewSink("webhook", "posts each row to a URL as JSON, at least once", func(_ context.Context, env sdk.Env, s Settings) (sdk.Sink, error) {
		// A redirect would turn the POST into a GET, whose 200 would lose the row.
		stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		return &sink{s, env, http.Client{Timeout: s.Timeout, CheckRedirect: stay}}, nil
	})
}

type sink struct {
	Settings
	env    sdk.Env
	client http.Client
}

func (s *sink) Write(ctx context.Context, rows sdk.SinkRows) error {
	fields, err := column.Fields(rows.Rows.Schema())
	if err != nil {
		return err
	}
	arrays := rows.Rows.Columns()
	if rows.Deletes != nil {
		fields, arrays = append(fields, column.Field{Name: "_deleted", Type: column.Boolean.Type()}), append(arrays[:len(arrays):len(arrays)], rows.Deletes)
	}
	encoder, values, ids := json.NewEncoder(fields), column.Views(arrays), rowid.Of(s.env, rows)
	rejected := &sdk.RejectedRows{Reason: "the webhook found it invalid"}
	for row := range int(rows.Rows.NumRows()) {
		id := sha256.Sum256(ids.Append(nil, row)) // a header cannot hold all that a position can
		status, err := s.post(ctx, fmt.Sprintf("%x", id), encoder.Append(nil, values, row))
		answer := fmt.Errorf("the webhook answered %d %s", status, http.StatusText(status))
		switch {
		case err != nil:
			return err
		case status == http.StatusBadRequest || status == http.StatusUnprocessableEntity:
			rejected.Rows = append(rejected.Rows, row)
		case status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
			return sdk.Retry(answer)
		case status >= http.StatusMultipleChoices:
			return fmt.Errorf("%w; check url and authorization", answer)
		}
	}
	if rejected.Rows != nil {
		return rejected
	}
	return nil
}

func (s *sink) post(ctx context.Context, id string, body []byte) (status int, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL, bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Idempotency-Key", id)
	if s.Authorization != "" {
		request.Header.Set("Authorization", s.Authorization)
	}
	response, err := s.client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok { // which would show the URL, and that may be the password
		return 0, sdk.Retry(fmt.Errorf("posting to the webhook: %w", failure.Err))
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 1<<16) // so that the connection is used again
	return response.StatusCode, nil
}

// Flush has nothing to do, because Write has waited for every answer.
func (*sink) Flush(context.Context) (string, error) { return "", nil }
