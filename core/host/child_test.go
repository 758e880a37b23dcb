package host_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/core/host"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
)

func introduce(t *testing.T, source sdk.Source) (pid int, facts sdk.Positions) {
	out := new(output)
	require.NoError(t, source.Read(t.Context(), request, out))
	pid, err := strconv.Atoi(out.moved["pid"])
	require.NoError(t, err)
	return pid, out.moved
}

func TestAChildSeesNoSecretsAndLeavesNothingBehind(t *testing.T) {
	temp := filepath.Join(t.TempDir(), strings.Repeat("long", 30)) // too long for a socket
	require.NoError(t, os.Mkdir(temp, 0o700))
	for name, value := range map[string]string{"PGPASSWORD": "p", "API_KEY": "k", "SHOP_REGION": "eu", "TZ": "Asia/Tokyo", "TMPDIR": temp} {
		t.Setenv(name, value)
	}
	source, _ := start[sdk.Source](t, sdk.KindSource, "introduce")
	pid, facts := introduce(t, source)
	require.NotRegexp(t, "PGPASSWORD|API_KEY|hunter2", facts["env"]+facts["args"])
	require.Subset(t, strings.Split(facts["env"], "\n"), []string{"SHOP_REGION=eu", "TZ=Asia/Tokyo"})

	_, socketDir, found := strings.Cut(facts["env"], "PLUGIN_UNIX_SOCKET_DIR=")
	require.True(t, found)
	require.NoDirExists(t, strings.Fields(socketDir)[0])
	require.NoError(t, sdk.Close(source))
	require.ErrorIs(t, syscall.Kill(pid, 0), syscall.ESRCH)
}

func TestAChildOutlivesSignalsSoThatTheEngineCanDrain(t *testing.T) {
	source, _ := start[sdk.Source](t, sdk.KindSource, "introduce")
	pid, _ := introduce(t, source)
	require.NoError(t, syscall.Kill(pid, syscall.SIGINT))
	require.NoError(t, syscall.Kill(pid, syscall.SIGTERM))
	again, _ := introduce(t, source)
	require.Equal(t, pid, again)
}

func TestLogsKeepTheirLevelsAndLoseTheirSecrets(t *testing.T) {
	source, log := start[sdk.Source](t, sdk.KindSource, "log")
	err := source.Read(t.Context(), request, new(output))
	require.EqualError(t, err, `source plugin "actor": refused ********`)
	require.True(t, sdk.IsRetry(err))
	require.NoError(t, sdk.Close(source))

	require.Contains(t, log.String(), `level=WARN msg="slow server" plugin=actor token=******** tries=12345678`)
	require.Contains(t, log.String(), `level=INFO msg="a print"`)
	require.Contains(t, log.String(), `@message`)
	require.NotRegexp(t, "details|hunter2", log.String())
}

func TestACrashIsRetriedAndShowsTheLastWords(t *testing.T) {
	out, err := read(t, "exit")
	require.EqualError(t, err, "the source plugin \"actor\" crashed (exit status 7); its last log lines:\n    out of luck with ********")
	require.True(t, sdk.IsRetry(err))
	require.Equal(t, sdk.Positions{"n": "2"}, out.moved, "a checkpoint before the crash stands")

	_, err = read(t, "panic")
	require.ErrorContains(t, err, "panic: impossible state")
	require.ErrorContains(t, err, "plugins_test.go")
	require.True(t, sdk.IsRetry(err))
}

func TestAHangEnds(t *testing.T) {
	t.Setenv("STARLOAD_PLUGIN_TIMEOUT", "2s")
	hung := func(t *testing.T, err error, want string) {
		require.ErrorContains(t, err, want)
		require.True(t, sdk.IsRetry(err))
	}
	endless := request
	endless.Once = false
	cases := map[string]func(*testing.T){
		"in a call": func(t *testing.T) {
			sink, _ := start[sdk.Sink](t, sdk.KindSink, "hang")
			hung(t, sink.Write(t.Context(), sinkRows), `the sink plugin "actor" hung: it did not answer Write within 2s`)
			require.NoError(t, sdk.Close(sink))
		},
		"in a read": func(t *testing.T) {
			_, err := read(t, "hang")
			hung(t, err, "hung: it did not send rows")
		},
		"frozen": func(t *testing.T) {
			source, _ := start[sdk.Source](t, sdk.KindSource, "introduce")
			pid, _ := introduce(t, source)
			require.NoError(t, syscall.Kill(pid, syscall.SIGSTOP))
			for syscall.Kill(pid, 0) == nil { // with no call in flight, only the heartbeat can tell
				time.Sleep(50 * time.Millisecond)
			}
			hung(t, source.Read(t.Context(), request, new(output)), "no sign of life")
		},
		"at the start": func(t *testing.T) {
			_, err := findScript(t, "echo warming up; sleep 60")
			hung(t, err, "hung: it did not start within 2s; its last log lines:\n    warming up")
		},
		"but not a stream that waits": func(t *testing.T) {
			source, _ := start[sdk.Source](t, sdk.KindSource, "idle")
			require.NoError(t, source.Read(t.Context(), endless, new(output)))
		},
	}
	var running sync.WaitGroup // t.Parallel does not go with t.Setenv
	for name, run := range cases {
		running.Go(func() { t.Run(name, run) })
	}
	running.Wait()
}

// install writes a shell script as the plugin "script" of the pipeline in the folder that it returns.
func install(t *testing.T, script string) (dir, file string) {
	dir = t.TempDir()
	file = filepath.Join(dir, "plugins", "starload-plugin-script")
	require.NoError(t, os.Mkdir(filepath.Dir(file), 0o700))
	syscall.ForkLock.RLock() // a child forked meanwhile would hold the file open, and so busy
	defer syscall.ForkLock.RUnlock()
	require.NoError(t, os.WriteFile(file, []byte("#!/bin/sh\n"+script+"\n"), 0o700))
	return dir, file
}

func findScript(t *testing.T, script string) (sdk.Plugin, error) {
	dir, _ := install(t, script)
	catalog, _ := newCatalog(t)
	return catalog.Find(pipeline.Ref{Kind: sdk.KindSource, Name: "script", Dir: dir})
}

func TestPrintsBeforeTheHandshakeDoNoHarm(t *testing.T) {
	plugin, err := findScript(t, "echo hello; printf 'no line end'; exec "+self(t))
	require.NoError(t, err)
	require.Equal(t, "actor", plugin.Name)
}

func TestAPluginThatCannotStartSaysWhy(t *testing.T) {
	for script, want := range map[string]string{
		"echo 'No module named requests' >&2; exit 1":                    "\"script\" crashed (exit status 1); its last log lines:\n    No module named requests",
		`echo "1|2|unix|$PLUGIN_UNIX_SOCKET_DIR/s|grpc"; sleep 60`:       "speaks version 2 of the protocol, and this starload version 1",
		`echo "1|1|unix|$PLUGIN_UNIX_SOCKET_DIR/s|netrpc"; sleep 60`:     "wrong handshake",
		`echo "1|1|unix|$PWD/s|grpc"; sleep 60`:                          "instead of a Unix socket in PLUGIN_UNIX_SOCKET_DIR",
		`echo "1|1|unix|$PLUGIN_UNIX_SOCKET_DIR/s|grpc"; echo gone`:      "gone",
		`ls -ld "$PLUGIN_UNIX_SOCKET_DIR"; echo 'the folder is private'`: "drwx------",
	} {
		_, err := findScript(t, script)
		require.ErrorContains(t, err, want)
	}
}

func TestTheHashIsCheckedAtEveryStart(t *testing.T) {
	dir, file := install(t, "exec "+self(t))
	sum, err := host.Hash(file)
	require.NoError(t, err)
	catalog, _ := newCatalog(t)
	plugin, err := catalog.Find(pipeline.Ref{Kind: sdk.KindSink, Command: []string{"plugins/starload-plugin-script"}, SHA256: sum, Dir: dir})
	require.NoError(t, err)
	for range 2 {
		_, err = plugin.Open(t.Context(), sdk.Env{}, nil)
		require.NoError(t, err)
	}

	require.NoError(t, os.WriteFile(file, []byte("#!/bin/sh\ntouch ran\n"), 0o700))
	_, err = plugin.Open(t.Context(), sdk.Env{}, nil)
	require.ErrorContains(t, err, "but the pipeline pins "+sum)
	require.False(t, sdk.IsRetry(err))
	require.NoFileExists(t, filepath.Join(dir, "ran"))
}

func TestFindExplainsWhatItCannotFind(t *testing.T) {
	dir, _ := install(t, "exec "+self(t))
	t.Setenv("STARLOAD_PLUGIN_PATH", "/nowhere:"+filepath.Join(dir, "plugins"))
	catalog, _ := newCatalog(t)
	for want, ref := range map[string]pipeline.Ref{
		`did you mean "script"? There are: actor, script`:                      {Kind: sdk.KindSource, Name: "scritp"},
		"put the executable starload-plugin-ftp in plugins/":                   {Kind: sdk.KindSource, Name: "ftp"},
		`has no warehouse plugin "script"; it has the source plugin "actor"`:   {Kind: sdk.KindWarehouse, Name: "script"},
		"cannot run the plugin":                                                {Kind: sdk.KindSource, Command: []string{"./absent"}},
		`the source plugin "actor" is built in, so sha256 pins nothing; name `: {Kind: sdk.KindSource, Name: "actor", SHA256: "00"},
	} {
		_, err := catalog.Find(ref)
		require.ErrorContains(t, err, want)
	}
}

func TestABuiltinRunsInAChildOnlyOnRequest(t *testing.T) {
	catalog, _ := newCatalog(t)
	for _, isolated := range []bool{false, true} {
		plugin, err := catalog.Find(pipeline.Ref{Kind: sdk.KindSource, Name: "actor", Isolated: isolated})
		require.NoError(t, err)
		source, err := plugin.Open(t.Context(), sdk.Env{}, map[string]any{"act": "introduce"})
		require.NoError(t, err)
		pid, _ := introduce(t, source.(sdk.Source))
		require.Equal(t, isolated, pid != os.Getpid())
	}
}
