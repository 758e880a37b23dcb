package monitor

import (
	"cmp"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// TokenVariable holds the token. A flag would show it to anyone who lists processes.
const TokenVariable = "STARLOAD_LISTEN_TOKEN"

// Resolve reads the address to listen on, which is on loopback unless it names a host. Any other needs a token.
func Resolve(address, token string) (*net.TCPAddr, error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("%w; write it as :8080 or 0.0.0.0:8080", err)
	}
	resolved, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return nil, fmt.Errorf("%w; write it as :8080 or 0.0.0.0:8080", err)
	}
	if !isLoopback(resolved) && token == "" {
		return nil, fmt.Errorf("other machines can reach %s, and the page shows rows; set a token in %s, or listen on :%s", address, TokenVariable, port)
	}
	return resolved, nil
}

func isLoopback(address net.Addr) bool { return address.(*net.TCPAddr).IP.IsLoopback() }

// guard turns away what must not reach the handler. On loopback, a foreign Host is some web site's name that has been
// pointed at this machine, so that the site can read the page through a user's browser.
func (m *Monitor) guard(next http.Handler, loopback bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		switch probe := r.URL.Path == "/healthz" || r.URL.Path == "/readyz"; {
		case loopback && !isLocalName(r.Host):
			http.Error(w, "this server answers only to localhost", http.StatusForbidden)
		case !probe && !m.admits(r):
			w.Header().Set("WWW-Authenticate", `Basic realm="Starload"`)
			http.Error(w, "give the token as a bearer token, or as the password of any user", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func isLocalName(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	address, _ := netip.ParseAddr(name)
	return strings.EqualFold(name, "localhost") || address.IsLoopback()
}

func (m *Monitor) admits(r *http.Request) bool {
	given, isBearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if !isBearer {
		_, given, _ = r.BasicAuth()
	}
	return m.Token == "" || subtle.ConstantTimeCompare([]byte(given), []byte(m.Token)) == 1
}
