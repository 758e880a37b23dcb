// Package mysql is the source that reads from MySQL and MariaDB.
package mysql

import (
	"cmp"
	"context"
	"crypto/tls"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/starload/starload/plugins/source/database"
	"github.com/starload/starload/sdk"
)

// Settings are the plugin's settings.
type Settings struct {
	URL string `setting:"url,required,secret" help:"the database, as mysql://user:password@host:3306/name"`
	database.Settings
}

// Plugin describes the source.
func Plugin() sdk.Plugin {
	return sdk.NewSource("mysql", "reads a table or a query from MySQL or MariaDB", open)
}

func open(_ context.Context, env sdk.Env, s Settings) (sdk.Source, error) {
	config, err := Configure(s.URL)
	if err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return database.New(env, s.Settings, database.Driver{
		Name: config.DBName, Quote: "`", LosesOrder: true,
		Begin: func(ctx context.Context, _ *time.Location) (database.Session, error) { return begin(ctx, connector) },
	}), nil
}

// errURL stands for the parsers' own messages, which quote the URL.
var errURL = errors.New("the url cannot be used: write mysql://user:password@host:3306/name, " +
	"percent-encode any of @ : / ? # % in the password, and check its options")

// Configure turns a URL into the driver's settings. The URL's options are the driver's.
func Configure(address string) (*mysql.Config, error) {
	u, err := url.Parse(address)
	// An @ after the host is the end of a password that has a delimiter in it.
	if err != nil || u.Scheme != "mysql" && u.Scheme != "mariadb" || u.Host == "" ||
		strings.Contains(u.EscapedPath()+u.RawQuery+u.EscapedFragment(), "@") {
		return nil, errURL
	}
	options := u.Query()
	if !options.Has("tls") {
		options.Set("tls", "preferred")
	}
	// The values must come as they are stored: TINYINT(1) holds more than 0 and 1, and a date may be zero.
	options.Set("tinyInt1IsBool", "false")
	options.Set("parseTime", "false")
	config, err := mysql.ParseDSN("tcp(" + net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "3306")) + ")/?" + options.Encode())
	if err != nil {
		return nil, errURL
	}
	config.User, config.DBName = u.User.Username(), strings.TrimPrefix(u.Path, "/")
	config.Passwd, _ = u.User.Password()
	config.Timeout, config.Logger = cmp.Or(config.Timeout, 10*time.Second), &mysql.NopLogger{}
	return config, nil
}

// passing lists the server's errors that a new attempt could get past.
var passing = []uint16{
	1040, 1203, 1226, // too many connections
	1047, 1053, 1077, 1079, // the server is starting or stopping
	1152, 1158, 1159, 1160, 1161, 1927, 4031, // the connection failed, or was ended
	1205, 1213, // a lock
	1317,       // the query was interrupted
	1412, 1615, // the table's definition has just changed
}

var remedies = map[uint16]string{
	1044: "check the database's name in the url, and the user's rights",
	1045: "check the user and password in the url",
	1046: "add the database's name to the url",
	1049: "correct the database's name in the url",
}

// explain completes an error from the driver, and marks it if it may pass.
func explain(err error) error {
	if server, ok := errors.AsType[*mysql.MySQLError](err); ok {
		if slices.Contains(passing, server.Number) {
			return sdk.Retry(err)
		}
		if remedy, ok := remedies[server.Number]; ok {
			return fmt.Errorf("%w; %s", err, remedy)
		}
		return err
	}
	lost := errors.Is(err, mysql.ErrInvalidConn) || errors.Is(err, driver.ErrBadConn) || errors.As(err, new(net.Error))
	if lost && !errors.As(err, new(*tls.CertificateVerificationError)) {
		return sdk.Retry(fmt.Errorf("no connection to MySQL: %w", err))
	}
	return err
}
