// Command webhook-sink is a sink plugin that posts each of a fact's rows to a URL, as JSON.
//
// After a crash a row may be posted again. It then has the same Idempotency-Key, by which the receiver can tell.
package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/starload/starload/sdk"
)

type settings struct {
	URL     string        `setting:"url,required,secret" help:"where to post; a webhook's address is its password"`
	Timeout time.Duration `default:"30s" help:"how long to wait for each answer"`
}

type webhook struct {
	url    string
	stream string
	client http.Client
}

func main() {
	sdk.Serve(sdk.NewSink("hook", "Posts each row to a URL.", func(_ context.Context, env sdk.Env, s settings) (sdk.Sink, error) {
		// A redirect would turn the POST into a GET, and its 200 would lose the row.
		noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		return &webhook{s.URL, env.Pipeline + "/" + env.Stream, http.Client{Timeout: s.Timeout, CheckRedirect: noRedirects}}, nil
	}))
}

func (w *webhook) Write(ctx context.Context, batch sdk.SinkRows) error {
	rows, err := batch.Plain()
	if err != nil {
		return err
	}
	rejected := &sdk.RejectedRows{Reason: "the webhook found the row invalid"}
	for i, row := range rows {
		switch code, err := w.post(ctx, row); {
		case err != nil:
			return err
		case code == http.StatusBadRequest || code == http.StatusUnprocessableEntity:
			rejected.Rows = append(rejected.Rows, i)
		case code == http.StatusTooManyRequests || code >= 500:
			return sdk.Retry(fmt.Errorf("the webhook answered %d %s", code, http.StatusText(code)))
		case code >= 300:
			return fmt.Errorf("the webhook answered %d %s; check url", code, http.StatusText(code))
		}
	}
	if len(rejected.Rows) > 0 {
		return rejected
	}
	return nil
}

// Flush has nothing to do, because Write has waited for every answer.
func (*webhook) Flush(context.Context) (string, error) { return "", nil }

func (w *webhook) post(ctx context.Context, row sdk.Row) (status int, err error) {
	body, err := json.Marshal(map[string]any{"row": row.Values, "deleted": row.Deleted})
	if err != nil {
		return 0, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url, bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Idempotency-Key", fmt.Sprintf("%x", sha256.Sum256([]byte(w.stream+"/"+row.Position))))
	response, err := w.client.Do(request)
	if err != nil {
		return 0, sdk.Retry(err)
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body) // so that the connection is used again
	return response.StatusCode, nil
}
