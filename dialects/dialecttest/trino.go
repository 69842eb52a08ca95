package dialecttest

import (
	"context"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

// Trino is a coordinator that also does the work. Its catalogs are memory and
// tpch, pg for the database Postgres, and maria and mysql for the servers of MariaDB and MySQL.
// The catalog rounding is pg with wide decimals rounded. The server's time zone is +09:00.
//
// The user "limited" may not read the column secret of a table named guarded, nor use query pass-through.
// For every user, a table named filtered has the row filter id = 1, and one named masked has a mask on secret.
type Trino struct {
	// Addr takes any user over plain HTTP. SecureAddr wants TLS, and the user "ada" with Password or Token.
	Addr, SecureAddr string
	Password, Token  string
	// Certificate is the path of the PEM file that SecureAddr's certificate is checked against.
	Certificate              string
	Postgres, MariaDB, MySQL *DB

	home, java string
	// shared holds the files that every node needs.
	shared map[string]string
}

const trinoNode = `node.environment=test
node.bind-ip=127.0.0.1
node.internal-address=127.0.0.1
plugin.dir=plugin
http-server.log.enabled=false
task.concurrency=1
query.remote-task.max-error-duration=5s
internal-communication.shared-secret=%s
discovery.uri=http://%s
`

const trinoCoordinator = `coordinator=true
http-server.https.enabled=true
http-server.https.port=%d
http-server.https.keystore.path=etc/server.pem
http-server.authentication.type=PASSWORD,JWT
http-server.authentication.jwt.key-file=etc/token.key
http-server.authentication.allow-insecure-over-http=true
`

const trinoRules = `{"tables": [
	{"user": "limited", "table": "guarded", "privileges": ["SELECT"], "columns": [{"name": "secret", "allow": false}]},
	{"table": "filtered", "privileges": ["SELECT"], "filter": "id = 1"},
	{"table": "masked", "privileges": ["SELECT"], "columns": [{"name": "secret", "mask": "0"}]},
	{"privileges": ["SELECT", "INSERT", "DELETE", "UPDATE", "OWNERSHIP", "GRANT_SELECT"]}],
"functions": [
	{"user": "limited", "function": "query", "privileges": []},
	{"privileges": ["EXECUTE", "GRANT_EXECUTE"]}]}`

// StartTrino returns a cluster that lasts as long as the test. It takes some seconds.
func StartTrino(t testing.TB) *Trino {
	t.Helper()
	prefix := filepath.Dir(filepath.Dir(Program(t, "trino-server")))
	port, err := reservePort()
	require(t, err)
	securePort, err := reservePort()
	require(t, err)
	c := &Trino{
		Addr: fmt.Sprint("127.0.0.1:", port), SecureAddr: fmt.Sprint("127.0.0.1:", securePort),
		Password: rand.Text(), Postgres: New(t, Postgres), MariaDB: New(t, MariaDB), MySQL: New(t, MySQL),
		home: filepath.Join(prefix, "opt/trino-server"), java: filepath.Join(prefix, "bin/java"),
	}
	c.shared = map[string]string{
		"config.properties":         fmt.Sprintf(trinoNode, rand.Text(), c.Addr),
		"catalog/memory.properties": "connector.name=memory",
		"catalog/tpch.properties":   "connector.name=tpch",
		"catalog/pg.properties":     jdbcCatalog("postgresql", c.Postgres, "/"+c.Postgres.Name),
		"catalog/maria.properties":  jdbcCatalog("mariadb", c.MariaDB, ""),
		"catalog/mysql.properties":  jdbcCatalog("mysql", c.MySQL, ""),
		"catalog/rounding.properties": jdbcCatalog("postgresql", c.Postgres, "/"+c.Postgres.Name) +
			"decimal-mapping=ALLOW_OVERFLOW\ndecimal-rounding-mode=HALF_UP\n",
	}
	box := c.startNode(t, port, fmt.Sprintf(trinoCoordinator, securePort), c.credentials(t))
	c.Certificate = filepath.Join(box.dir, "etc/ca.pem")
	return c
}

func jdbcCatalog(connector string, db *DB, path string) string {
	password, _ := db.address.User.Password()
	return fmt.Sprintf("connector.name=%s\nconnection-url=jdbc:%[1]s://%s%s\n"+
		"connection-user=%s\nconnection-password=%s\n",
		connector, db.Addr(), path, db.address.User.Username(), password)
}

// credentials makes the token, and returns the coordinator's files for TLS and access control.
func (c *Trino) credentials(t testing.TB) map[string]string {
	lender := httptest.NewTLSServer(nil) // Its certificate is for 127.0.0.1.
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	require(t, err)
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}))
	privateKey := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))

	const rounds = 1000
	salt := []byte(rand.Text())
	hash, err := pbkdf2.Key(sha1.New, c.Password, salt, rounds, sha1.Size)
	require(t, err)

	encode, tokenKey := base64.RawURLEncoding.EncodeToString, []byte(rand.Text()+rand.Text())
	claims := encode([]byte(`{"alg":"HS256"}`)) + "." + encode([]byte(`{"sub":"ada"}`))
	signature := hmac.New(sha256.New, tokenKey)
	signature.Write([]byte(claims))
	c.Token = claims + "." + encode(signature.Sum(nil))

	return map[string]string{
		"ca.pem":                            certificate,
		"server.pem":                        privateKey + certificate,
		"token.key":                         base64.StdEncoding.EncodeToString(tokenKey),
		"passwords":                         fmt.Sprintf("ada:%d:%x:%x", rounds, salt, hash),
		"password-authenticator.properties": "password-authenticator.name=file\nfile.password-file=etc/passwords",
		"rules.json":                        trinoRules,
		"access-control.properties":         "access-control.name=file\nsecurity.config-file=etc/rules.json",
	}
}

// StartWorker adds a node, and returns a function that ends it as a crash would.
func (c *Trino) StartWorker(t testing.TB) (kill func()) {
	t.Helper()
	port, err := reservePort()
	require(t, err)
	box := c.startNode(t, port, "coordinator=false\n", nil)
	return func() { box.end(box.crash) }
}

func (c *Trino) startNode(t testing.TB, port int, role string, own map[string]string) *sandbox {
	t.Helper()
	box, err := newSandbox(false, os.Kill)
	require(t, err)
	t.Cleanup(func() { require(t, box.close()) })

	files := fstest.MapFS{"plugin": {Mode: os.ModeDir}}
	for _, some := range []map[string]string{c.shared, own} {
		for name, text := range some {
			files["etc/"+name] = &fstest.MapFile{Data: []byte(text)}
		}
	}
	config := files["etc/config.properties"]
	config.Data = fmt.Appendf(config.Data, "%shttp-server.http.port=%d\n", role, port)
	require(t, os.CopyFS(box.dir, files))
	for _, plugin := range []string{"memory", "tpch", "postgresql", "mariadb", "mysql", "password-authenticators"} {
		require(t, os.Symlink(filepath.Join(c.home, "plugin", plugin), filepath.Join(box.dir, "plugin", plugin)))
	}

	require(t, box.start([]string{
		c.java, "-Xms512M", "-Xmx1G", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=256M",
		"-XX:-UsePerfData", "-XX:MetaspaceSize=512M", "-Duser.timezone=GMT+09:00",
		"-Djdk.attach.allowAttachSelf=true", "-Djava.io.tmpdir=" + box.dir,
		"-Dconfig=etc/config.properties", "-cp", filepath.Join(c.home, "lib/*"), "io.trino.server.TrinoServer",
	}, func(context.Context) error {
		if !strings.Contains(box.log(), "SERVER STARTED") {
			return errors.New("it has not said that it is ready")
		}
		return nil
	}))
	return box
}
