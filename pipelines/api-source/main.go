// Command api-source is a source plugin for an HTTP API that gives its records a page at a time:
//
//	GET /orders?after=CURSOR  →  {"items": [{…}, …], "next": "CURSOR"}
//
// The cursor is the source's position. It commits with each page's rows, so a run that is killed, or started again
// tomorrow, carries on from the right page.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/starload/starload/sdk"
)

type api struct {
	URL   string        `setting:"url,required" help:"the address of the first page"`
	Token string        `setting:"token,secret" help:"a bearer token"`
	Poll  time.Duration `help:"how often to look for new records; without it the source ends at the last page"`
}

type page struct {
	Items []map[string]any
	Next  string
}

func main() {
	sdk.Serve(sdk.NewSource("api", "Reads a paged HTTP API.", func(_ context.Context, _ sdk.Env, a api) (sdk.Source, error) {
		return sdk.RowSource(a.read), nil
	}))
}

func (a api) read(ctx context.Context, req sdk.Request, rows *sdk.RowWriter) error {
	for cursor := req.Positions["after"]; ; {
		p, err := a.fetch(ctx, cursor)
		if err != nil {
			return err
		}
		if len(p.Items) == 0 {
			if req.Once || a.Poll == 0 {
				return nil
			}
			if err := rows.Wait(ctx, a.Poll); err != nil {
				return err
			}
			continue
		}
		if p.Next == "" || p.Next == cursor {
			return errors.New("a page has items but no new cursor, so they would be loaded again and again")
		}
		for _, item := range p.Items {
			if err := rows.Write(ctx, item); err != nil {
				return err
			}
		}
		cursor = p.Next
		if err := rows.Checkpoint(ctx, sdk.Positions{"after": cursor}); err != nil {
			return err
		}
	}
}

// fetch marks the failures that may pass with sdk.Retry, and leaves the waiting and repeating to the engine.
func (a api) fetch(ctx context.Context, cursor string) (p page, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, a.URL, nil)
	if err != nil {
		return p, err
	}
	if query := request.URL.Query(); cursor != "" {
		query.Set("after", cursor)
		request.URL.RawQuery = query.Encode()
	}
	if a.Token != "" {
		request.Header.Set("Authorization", "Bearer "+a.Token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return p, sdk.Retry(err)
	}
	defer response.Body.Close()
	if code := response.StatusCode; code == http.StatusTooManyRequests || code >= 500 {
		return p, sdk.Retry(fmt.Errorf("the API answered %s", response.Status))
	} else if code != http.StatusOK {
		return p, fmt.Errorf("the API answered %s; check url and token", response.Status)
	}
	decoder := json.NewDecoder(response.Body)
	decoder.UseNumber() // amounts and long ids must not pass through floats
	err = decoder.Decode(&p)
	return p, sdk.Retry(err)
}
