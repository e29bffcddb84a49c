package pipeline_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"

	"github.com/millrace-etl/millrace/e2e/servers"
)

// issueCertificate writes NAME.pem and NAME.key. The certificate signs itself, so it is its own authority.
func (u user) issueCertificate(name string) (certificate, key string) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		u.Fatal(err)
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	signed := must(x509.CreateCertificate(rand.Reader, template, template, public, private))
	u.write(name+".pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})))
	u.write(name+".key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))})))
	return filepath.Join(u.dir, name+".pem"), filepath.Join(u.dir, name+".key")
}

// issueCredentials writes NAME.creds for a user of a new operator, and returns the server's settings for that operator.
func (u user) issueCredentials(name string) (file, config string) {
	operator := must(nkeys.CreateOperator())
	account := must(nkeys.CreateAccount())
	system := must(must(nkeys.CreateAccount()).PublicKey())
	member := must(nkeys.CreateUser())
	claims := jwt.NewAccountClaims(must(account.PublicKey()))
	claims.Limits.JetStreamLimits = jwt.JetStreamLimits{MemoryStorage: jwt.NoLimit, DiskStorage: jwt.NoLimit, Streams: jwt.NoLimit, Consumer: jwt.NoLimit}
	token := must(jwt.NewUserClaims(must(member.PublicKey())).Encode(account))
	u.write(name+".creds", string(must(jwt.FormatUserConfig(token, must(member.Seed())))))
	return filepath.Join(u.dir, name+".creds"), fmt.Sprintf("operator: %q\nsystem_account: %q\nresolver: MEMORY\nresolver_preload: {%q: %q, %q: %q}\n",
		must(jwt.NewOperatorClaims(must(operator.PublicKey())).Encode(operator)), system,
		claims.Subject, must(claims.Encode(operator)), system, must(jwt.NewAccountClaims(system).Encode(operator)))
}

func TestANATSThatDemandsCredentialsAndAClientCertificate(t *testing.T) {
	u := newUser(t)
	serverCertificate, serverKey := u.issueCertificate("server")
	clientCertificate, clientKey := u.issueCertificate("client")
	otherCertificate, otherKey := u.issueCertificate("other")
	credentials, config := u.issueCredentials("member")
	otherCredentials, _ := u.issueCredentials("stranger")
	config += fmt.Sprintf("tls {cert_file: %q, key_file: %q, ca_file: %q, verify: true, timeout: 30}\nauthorization {timeout: 30}",
		serverCertificate, serverKey, clientCertificate)
	nats := must(servers.StartNATSWith(config))
	t.Cleanup(nats.Stop)
	u = u.with("MILLRACE_NATS_URL="+strings.Replace(nats.URL, "nats:", "tls:", 1), "MILLRACE_STORE_URL=file://"+t.TempDir(),
		"MILLRACE_NATS_CREDS="+credentials, "MILLRACE_NATS_CA="+serverCertificate, "MILLRACE_NATS_CERT="+clientCertificate, "MILLRACE_NATS_KEY="+clientKey)

	u.withWarehouse(u.database.Native).run(example("hiring", "job.yaml"))
	u.expectHiring(hiringCSV())

	for _, c := range []struct {
		settings []string
		want     string
	}{
		{[]string{"MILLRACE_NATS_CREDS="}, "name a credentials file in MILLRACE_NATS_CREDS"},
		{[]string{"MILLRACE_NATS_CREDS=" + otherCredentials}, "name a credentials file in MILLRACE_NATS_CREDS"},
		{[]string{"MILLRACE_NATS_CREDS=SUAPASTEDSEED"}, "MILLRACE_NATS_CREDS takes the path of a file"},
		{[]string{"MILLRACE_NATS_CA="}, "authority in MILLRACE_NATS_CA"},
		{[]string{"MILLRACE_NATS_CA=" + otherCertificate}, "authority in MILLRACE_NATS_CA"},
		{[]string{"MILLRACE_NATS_CERT=", "MILLRACE_NATS_KEY="}, "MILLRACE_NATS_CERT and MILLRACE_NATS_KEY"},
		{[]string{"MILLRACE_NATS_CERT=" + otherCertificate, "MILLRACE_NATS_KEY=" + otherKey}, "MILLRACE_NATS_CERT and MILLRACE_NATS_KEY"},
		{[]string{"MILLRACE_NATS_KEY="}, "takes both"},
		{[]string{"MILLRACE_NATS_KEY=" + otherKey}, "does not match"},
	} {
		// It is `serve` that would wait for ever if it took the refusal for an outage.
		_, problems, status := u.with(c.settings...).try("serve", "--roles", "reader")
		if status == 0 || !strings.Contains(problems, c.want) || strings.Contains(problems, "PASTED") {
			t.Errorf("%q: status %d, %s", c.settings, status, problems)
		}
	}
}
