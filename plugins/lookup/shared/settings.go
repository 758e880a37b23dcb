package shared

import (
	"cmp"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/starload/starload/plugins/tlsconfig"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/settings"
)

// Settings say where Redis is.
type Settings struct {
	URL       string         `setting:"url,required,short,secret" help:"the server, a Sentinel or a node, as redis://user:password@host:6379/0, or rediss:// for TLS"`
	Addresses []string       `help:"further Sentinels or nodes, as host:port"`
	Cluster   bool           `help:"the servers are a Redis Cluster"`
	Sentinel  *Sentinel      `help:"the servers are Sentinels"`
	TLS       *tlsconfig.TLS `setting:"tls" help:"the certificates to use"`
	Prefix    string         `default:"starload" help:"how the names of all keys begin"`
	Timeout   time.Duration  `default:"3s" help:"how long to wait for an answer before going on without Redis"`
}

// Sentinel says how to find the primary.
type Sentinel struct {
	Master   string `setting:"master,required,short" help:"the name under which the Sentinels know the primary"`
	User     string `help:"the user at the Sentinels; the URL's is the one at the primary"`
	Password string `setting:"password,secret" help:"the password at the Sentinels"`
}

// prefixSyntax leaves out what a pattern or a hash tag would take for its own.
var prefixSyntax = regexp.MustCompile(`^[\w.:-]+$`)

// Validate implements the method that package settings describes.
func (s Settings) Validate() (problems []settings.Problem) {
	check := func(sound bool, message string, path ...string) {
		if !sound {
			problems = append(problems, settings.Problem{Path: path, Message: message})
		}
	}
	address, err := url.Parse(s.URL)
	options, optionsErr := redis.ParseURL(s.URL)
	check(err == nil && optionsErr == nil && address.Hostname() != "" && address.RawQuery == "" && options.Network == "tcp",
		"must be redis://user:password@host:port/database or rediss://…, with no options, and %XX for a password's special characters", "url")
	check(!s.Cluster || optionsErr != nil || options.DB == 0, "a cluster has only database 0", "url")
	check(!s.Cluster || s.Sentinel == nil, "cannot go with sentinel; keep one of the two", "cluster")
	check(len(s.Addresses) == 0 || s.Cluster || s.Sentinel != nil, "needs `cluster: true` or sentinel", "addresses")
	for i, address := range s.Addresses {
		_, _, err := net.SplitHostPort(address)
		check(err == nil, "must be host:port, as in localhost:6379", "addresses", strconv.Itoa(i))
	}
	check(prefixSyntax.MatchString(s.Prefix), "may hold letters, digits, and . : - _", "prefix")
	check(s.Timeout > 0, "must be above zero", "timeout")
	return problems
}

// connect returns a client that has not yet touched the network.
func (s Settings) connect(env sdk.Env) (redis.UniversalClient, error) {
	quiet.Do(logging.Disable) // its lines would pass by the log, and the shelf reports outages itself
	server, err := redis.ParseURL(s.URL)
	if err != nil {
		return nil, err
	}
	encryption := s.TLS
	if server.TLSConfig != nil && (encryption == nil || !encryption.Enabled) {
		encryption = &tlsconfig.TLS{Enabled: true}
	}
	config, err := encryption.Config(env)
	if err != nil {
		return nil, err
	}
	sentinel := cmp.Or(s.Sentinel, &Sentinel{})
	return redis.NewUniversalClient(&redis.UniversalOptions{
		Addrs: append([]string{server.Addr}, s.Addresses...), DB: server.DB, Username: server.Username, Password: server.Password,
		TLSConfig: config, IsClusterMode: s.Cluster,
		MasterName: sentinel.Master, SentinelUsername: sentinel.User, SentinelPassword: sentinel.Password,
		Protocol: 2, ClientName: "starload", DisableIdentity: true, MaxRetries: 1, DialerRetries: 1,
		DialTimeout: s.Timeout, ReadTimeout: s.Timeout, WriteTimeout: s.Timeout, ContextTimeoutEnabled: true,
	}), nil
}
