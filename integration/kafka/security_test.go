package kafka_test

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"hash"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/starload/starload/integration/harness"
	"github.com/starload/starload/integration/services"
)

const secureProperties = `ssl.keystore.type=PEM
ssl.keystore.certificate.chain=%[1]s
ssl.keystore.key=%[2]s
ssl.truststore.type=PEM
ssl.truststore.certificates=%[1]s
listener.name.ssl.ssl.client.auth=required
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
listener.name.sasl_ssl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_loader="sesame";
listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;`

func addSCRAMUser(t *testing.T, topic *harness.Topic) {
	for mechanism, digest := range map[int8]func() hash.Hash{1: sha256.New, 2: sha512.New} {
		user := kmsg.AlterUserSCRAMCredentialsRequestUpsertion{Name: "loader", Mechanism: mechanism, Iterations: 4096, Salt: []byte("salt")}
		var err error
		user.SaltedPassword, err = pbkdf2.Key(digest, "sesame", user.Salt, int(user.Iterations), digest().Size())
		require.NoError(t, err)
		req := kmsg.NewPtrAlterUserSCRAMCredentialsRequest()
		req.Upsertions = append(req.Upsertions, user)
		response, err := req.RequestWith(t.Context(), topic.Client)
		require.NoError(t, err)
		require.NoError(t, kerr.ErrorForCode(response.Results[0].ErrorCode))
	}
}

func TestTLSAndSASL(t *testing.T) {
	t.Parallel()
	cert, key := harness.SelfSigned(t)
	oneLine := strings.NewReplacer("\n", `\n`).Replace
	plain, ssl, sasl := services.SecureKafka(t, fmt.Sprintf(secureProperties, oneLine(cert), oneLine(key)))
	in := harness.NameTopic(t, plain)
	addSCRAMUser(t, in)
	in.Create(1) // after the user, so that the broker knows of both once it has the topic
	in.Send(numbered(0, 10)...)

	// relay loads the topic, and writes it to another, through one of the secure listeners.
	relay := func(t *testing.T, brokers, settings string) (*harness.Project, *harness.Topic) {
		p, out := harness.Postgres(t), harness.NameTopic(t, plain)
		p.Write("cert.pem", cert)
		p.Write("key.pem", key)
		p.Pipeline(strings.ReplaceAll(numbers(in.Block(settings))+"\n    sinks: [warehouse, "+out.Block(settings)+"]", plain, brokers))
		return p, out
	}
	login := func(mechanism, password string) string {
		return "sasl: {mechanism: " + mechanism + ", user: loader, password: " + password + "}"
	}
	const trust = "tls: {ca: cert.pem}, "
	for name, c := range map[string]struct{ brokers, settings string }{
		"a client certificate": {ssl, "tls: {ca: cert.pem, cert: cert.pem, key: key.pem}"},
		"PLAIN":                {sasl, trust + login("PLAIN", "sesame")},
		"SCRAM-SHA-256":        {sasl, trust + login("SCRAM-SHA-256", "sesame")},
		"SCRAM-SHA-512":        {sasl, trust + login("SCRAM-SHA-512", "sesame")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, out := relay(t, c.brokers, c.settings)
			running := p.Start("run")
			await(p, running, tally, eachOnce(10))
			awaitMembers(p, running, in, 1) // the group has connections of its own
			stop(t, running)
			require.Len(t, consume(t, out, 4), 10)
		})
	}
	for name, c := range map[string]struct{ brokers, settings, advice string }{
		"a wrong PLAIN password": {sasl, trust + login("PLAIN", "barley"), "check sasl"},
		"a wrong SCRAM password": {sasl, trust + login("SCRAM-SHA-512", "barley"), "check sasl"},
		"an unknown authority":   {sasl, login("PLAIN", "barley"), "set tls.ca"},
		"no client certificate":  {ssl, "tls: {ca: cert.pem}", "tls.cert"},
		"no TLS":                 {ssl, "tls: false", "tls or sasl does not match"},
		"no login":               {sasl, "tls: {ca: cert.pem}", "tls or sasl does not match"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, _ := relay(t, c.brokers, c.settings)
			running := p.Start("run", "--verbose")
			p.Eventually("it says "+c.advice, func() bool { return strings.Contains(running.Log(), c.advice) })
			require.NotContains(t, running.Kill().Stderr, "barley")
		})
	}
}
