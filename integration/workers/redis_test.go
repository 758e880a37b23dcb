package workers_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/integration/harness"
	"github.com/starload/starload/integration/services"
)

// manyMembers make a segment that is too large to be fetched whole, and has several chunks.
var manyMembers = members(strings.Repeat("m", 1000), 3000)

// expectSharing loads a dimension, and then has another process of each plugin look it up without a scan.
func expectSharing(s *star) {
	s.T.Helper()
	s.change(versions(1+s.files, manyMembers...)...)
	s.Run()
	for _, plugin := range []string{"memory", "redis"} {
		s.sell(99, manyMembers[:200]...)
		log := s.Run("--set", "dimensions.item.key_map="+plugin).Stderr
		require.Contains(s.T, log, fromStore)
		require.NotContains(s.T, log, "WARN")
	}
	s.check()
}

func TestARunningWorkerHearsOfChangesThroughRedis(t *testing.T) {
	t.Parallel()
	s := newStar(harness.Postgres(t), "memory", patient(services.Redis(t)))
	s.change(version("A", 1))
	s.sell(2, "A")
	s.Run("--only", "item")
	worker := s.Start("run", append(follow("facts.sale"), "--only", "sale")...)
	s.awaitSales(worker)

	s.change(version("B", 1))
	s.Run("--only", "item")
	s.Query("update dim_item set id = 'hidden' where id = 'B'")
	s.sell(2, "B")
	s.awaitSales(worker)
	s.Query("update dim_item set id = 'B' where id = 'hidden'")
	stop(t, worker)
	s.check()
}

func TestAWorkerOutlivesItsRedis(t *testing.T) {
	t.Parallel()
	type fault struct {
		cause, cure func(*testing.T, *services.Server) error
	}
	command := func(args ...any) func(*testing.T, *services.Server) error {
		return func(t *testing.T, server *services.Server) error {
			return clientOf(t, server).Do(t.Context(), args...).Err()
		}
	}
	signal := func(signal syscall.Signal) func(*testing.T, *services.Server) error {
		return func(_ *testing.T, server *services.Server) error { return server.Signal(signal) }
	}
	for name, f := range map[string]fault{
		"evicted": {command("eval", "return redis.call('del', redis.call('keys', '*:1')[1])", 0), command("ping")},
		"hung":    {signal(syscall.SIGSTOP), signal(syscall.SIGCONT)},
		"gone": {
			func(_ *testing.T, server *services.Server) error { return server.Stop() },
			func(_ *testing.T, server *services.Server) error { return server.Start() },
		},
		"full": {func(t *testing.T, server *services.Server) error {
			require.NoError(t, command("flushall")(t, server))
			return command("config", "set", "maxmemory", "2mb")(t, server)
		}, command("config", "set", "maxmemory", "0")},
	} {
		for _, plugin := range []string{"memory", "redis"} {
			t.Run(name+" "+plugin, func(t *testing.T) {
				t.Parallel()
				server := services.OwnRedis(t)
				s := newStar(harness.Postgres(t), plugin, patient(server.Address))
				s.change(versions(1, manyMembers...)...)
				s.Run()
				worker := s.Start("run", append(follow("dimensions.item", "facts.sale"), "--set", "redis.timeout=2s")...)
				s.sell(2, manyMembers[0])
				s.awaitSales(worker)

				require.NoError(t, f.cause(t, server))
				s.sell(5, append(manyMembers[:100:100], "early")...)
				s.change(version(manyMembers[1], 3))
				s.converge(worker)

				require.NoError(t, f.cure(t, server))
				client := clientOf(t, server)
				s.Eventually("Redis has the map again", func() bool {
					s.sell(5, "early")
					s.awaitSales(worker)
					keys := client.Keys(t.Context(), "*:manifest").Val()
					stamp := s.Query("select stamp from _starload_heads")[0]
					return len(keys) == 1 && strings.Contains(client.Get(t.Context(), keys[0]).Val(), stamp)
				})
				stop(t, worker)
				require.NotContains(t, worker.Log(), "trying again")
				s.sell(5, manyMembers[:100]...)
				require.NotContains(t, s.Run().Stderr, fromWarehouse)
				s.check()
			})
		}
	}
}

func TestTLS(t *testing.T) {
	t.Parallel()
	// The server's account must reach the files.
	dir, port := services.OwnRedis(t).Dir, services.FreePort(t)
	certPEM, keyPEM := harness.SelfSigned(t)
	cert, key := filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	require.NoError(t, os.WriteFile(cert, []byte(certPEM), 0o644))
	require.NoError(t, os.WriteFile(key, []byte(keyPEM), 0o644))
	server := services.OwnRedis(t, fmt.Sprint("tls-port ", port), "tls-cert-file "+cert, "tls-key-file "+key, "tls-ca-cert-file "+cert)
	address := fmt.Sprintf("rediss://:%s@127.0.0.1:%d/3", passwordOf(t, server), port)
	s := newStar(harness.DuckDB(t), "redis", fmt.Sprintf("{url: %q, timeout: 1m, tls: {ca: %[2]q, cert: %[2]q, key: %q}}", address, cert, key))
	expectSharing(s)

	s.sell(2, "A")
	log := s.Run("--set", "redis="+address).Stderr
	require.Regexp(t, "going on without Redis.*certificate", log)
	require.NotContains(t, log, passwordOf(t, server))
	require.Regexp(t, "redis +FAILED.*certificate", s.Do(1, "validate", "--connect", "--set", "redis="+address).Stdout)
}

func passwordOf(t *testing.T, server *services.Server) string {
	address, err := url.Parse(server.Address)
	require.NoError(t, err)
	password, _ := address.User.Password()
	return password
}

func TestSentinel(t *testing.T) {
	t.Parallel()
	const password = "shared-secret"
	common := []string{"requirepass " + password, "masterauth " + password, "repl-diskless-sync-delay 0"}
	primary := services.OwnRedis(t, common...)
	replica := services.OwnRedis(t, append(common, fmt.Sprint("replicaof 127.0.0.1 ", primary.Port))...)
	primary.Address, replica.Address = addressOf(primary, password), addressOf(replica, password)
	p, client := harness.DuckDB(t), clientOf(t, replica)
	p.Eventually("the replica is linked", func() bool { return strings.Contains(client.Info(t.Context(), "replication").Val(), "link_status:up") })
	sentinel := services.OwnRedis(t, fmt.Sprintf("sentinel monitor keys 127.0.0.1 %d 1", primary.Port), "sentinel auth-pass keys "+password)
	s := newStar(p, "redis", fmt.Sprintf("{url: %q, timeout: 1m, sentinel: {master: keys, password: %s}}", addressOf(sentinel, password), passwordOf(t, sentinel)))
	expectSharing(s)

	arbiter := clientOf(t, sentinel)
	s.Eventually("the replica is the primary", func() bool {
		arbiter.Do(t.Context(), "sentinel", "failover", "keys") // refused until it knows the replica, and while one is under way
		named, _ := arbiter.Do(t.Context(), "sentinel", "get-master-addr-by-name", "keys").StringSlice()
		return len(named) == 2 && named[1] == fmt.Sprint(replica.Port)
	})
	require.NoError(t, primary.Stop())
	expectSharing(s)
}

func addressOf(server *services.Server, password string) string {
	return fmt.Sprintf("redis://:%s@127.0.0.1:%d", password, server.Port)
}

func TestCluster(t *testing.T) {
	t.Parallel()
	const password, nodes, slots = "shared-secret", 3, 16384
	p, ctx := harness.DuckDB(t), t.Context()
	var servers []*services.Server
	for i := range nodes {
		bus := services.FreePort(t)
		server := services.OwnRedis(t, "requirepass "+password, "cluster-enabled yes", fmt.Sprint("cluster-port ", bus))
		server.Address = addressOf(server, password)
		require.NoError(t, clientOf(t, server).ClusterAddSlotsRange(ctx, i*slots/nodes, (i+1)*slots/nodes-1).Err())
		for _, other := range servers {
			require.NoError(t, clientOf(t, other).Do(ctx, "cluster", "meet", "127.0.0.1", server.Port, bus).Err())
		}
		servers = append(servers, server)
	}
	for _, server := range servers {
		client := clientOf(t, server)
		p.Eventually("the cluster has formed", func() bool { return strings.Contains(client.ClusterInfo(ctx).Val(), "cluster_state:ok") })
	}
	s := newStar(p, "redis", fmt.Sprintf("{url: %q, timeout: 1m, cluster: true, addresses: '127.0.0.1:%d'}", servers[0].Address, servers[1].Port))
	expectSharing(s)
}
