package monitor

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestResolve(t *testing.T) {
	for address, want := range map[string]string{":8080": "127.0.0.1:8080", "8080": "127.0.0.1:8080", "[::1]:80": "[::1]:80"} {
		resolved, err := Resolve(address, "")
		require.NoError(t, err)
		require.Equal(t, want, resolved.String())
	}
	for _, address := range []string{"0.0.0.0:8080", "[::]:8080", "192.0.2.1:80"} {
		_, err := Resolve(address, "")
		require.ErrorContains(t, err, TokenVariable)
		_, err = Resolve(address, "token")
		require.NoError(t, err)
	}
}

func TestGuard(t *testing.T) {
	for _, c := range []struct {
		loopback                  bool
		token, url, authorization string
		want                      int
	}{
		{true, "", "http://localhost:1/", "", 200},
		{true, "", "http://[::1]:1/", "", 200},
		{true, "", "http://localhost.example:1/", "", 403},
		{true, "", "http://127.0.0.1.example/healthz", "", 403},
		{true, "s", "http://localhost/", "", 401},
		{false, "s", "http://star.example/readyz", "", 200},
		{false, "s", "http://star.example/metrics", "", 401},
		{false, "s", "http://star.example/metrics", "Bearer t", 401},
		{false, "s", "http://star.example/metrics", "Bearer s", 200},
		{false, "s", "http://star.example/", "Basic YW55OnM=", 200}, // any:s
	} {
		request, response := httptest.NewRequest(http.MethodGet, c.url, nil), httptest.NewRecorder()
		request.Header.Set("Authorization", c.authorization)
		m := &Monitor{Config: Config{Token: c.token}}
		m.guard(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}), c.loopback).ServeHTTP(response, request)
		require.Equal(t, c.want, response.Code, c)
	}
}
