// Package tlsconfig holds the TLS settings that plugins share.
package tlsconfig

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/settings"
)

// TLS says how to encrypt a connection.
type TLS struct {
	Enabled    bool   `setting:"enabled,short" default:"true" help:"whether to use TLS"`
	CA         string `setting:"ca" help:"a PEM file of the authorities to trust, in place of the system's"`
	Cert       string `help:"a PEM file of the client's certificate"`
	Key        string `help:"a PEM file of the client's private key"`
	ServerName string `help:"the name that the server's certificate must have, if it is not the host's"`
}

// Validate implements the method that package settings describes.
func (t TLS) Validate() []settings.Problem {
	if (t.Cert == "") != (t.Key == "") {
		return []settings.Problem{{Message: "cert and key go together"}}
	}
	return nil
}

// Config reads the certificates. It returns nil if t is nil or turns TLS off.
func (t *TLS) Config(env sdk.Env) (*tls.Config, error) {
	if t == nil || !t.Enabled {
		return nil, nil
	}
	config := &tls.Config{ServerName: t.ServerName}
	if t.CA != "" {
		pem, err := os.ReadFile(env.Path(t.CA))
		if err != nil {
			return nil, fmt.Errorf("tls.ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("tls.ca: %s holds no PEM certificate", t.CA)
		}
	}
	if t.Cert != "" {
		pair, err := tls.LoadX509KeyPair(env.Path(t.Cert), env.Path(t.Key))
		if err != nil {
			return nil, fmt.Errorf("tls.cert and tls.key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
