package dialecttest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// Bucket is the one bucket of an S3 server.
type Bucket struct {
	// URL is the bucket's address, and Endpoint that of the server.
	URL, Endpoint string
	client        *minio.Client
	t             testing.TB
}

const (
	bucketName = "data"
	s3Key      = "tester"
	s3Secret   = "s3-secret"
	s3Region   = "us-east-1"
	s3Accounts = `{"identities": [{"name": "tester", "actions": ["Admin", "Read", "Write", "List"],
		"credentials": [{"accessKey": "` + s3Key + `", "secretKey": "` + s3Secret + `"}]}]}`
)

// NewBucket starts SeaweedFS for the test, and sets the AWS variables that reach it. The test cannot be parallel.
func NewBucket(t testing.TB) *Bucket {
	t.Helper()
	weed := Program(t, "weed")
	box, err := newSandbox(false, os.Kill)
	require(t, err)
	t.Cleanup(func() { require(t, box.close()) })
	accounts := filepath.Join(box.dir, "accounts.json")
	require(t, os.WriteFile(accounts, []byte(s3Accounts), 0o600))
	line := []string{
		weed, "server", "-dir=" + box.dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
		"-master.peers=none", "-master.volumeSizeLimitMB=16", "-volume.minFreeSpace=0",
		"-s3", "-s3.config=" + accounts, "-s3.port.iceberg=0",
		"-s3.localSocket=" + filepath.Join(box.dir, "s3"), "-filer.localSocket=" + filepath.Join(box.dir, "filer"),
	}
	var port int
	for _, service := range []string{"master", "volume", "filer", "s3"} {
		for _, flag := range []string{"port.grpc", "port"} {
			port, err = reservePort()
			require(t, err)
			line = append(line, fmt.Sprintf("-%s.%s=%d", service, flag, port))
		}
	}
	host := fmt.Sprint("127.0.0.1:", port)
	b := &Bucket{URL: "s3://" + bucketName, Endpoint: "http://" + host, t: t}
	b.client, err = minio.New(host, &minio.Options{
		Creds: credentials.NewStaticV4(s3Key, s3Secret, ""), Region: s3Region, MaxRetries: 1,
	})
	require(t, err)
	require(t, box.start(line, func(ctx context.Context) error {
		_ = b.client.MakeBucket(ctx, bucketName, minio.MakeBucketOptions{}) // An earlier try may have made it.
		return b.put(ctx, "_ready", "yes")
	}))
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": b.Endpoint, "AWS_ENDPOINT_URL_S3": "", "AWS_REGION": s3Region,
		"AWS_ACCESS_KEY_ID": s3Key, "AWS_SECRET_ACCESS_KEY": s3Secret, "AWS_SESSION_TOKEN": "",
	} {
		t.Setenv(name, value)
	}
	return b
}

// Put stores an object.
func (b *Bucket) Put(key, content string) {
	b.t.Helper()
	require(b.t, b.put(b.t.Context(), key, content))
}

func (b *Bucket) put(ctx context.Context, key, content string) error {
	_, err := b.client.PutObject(ctx, bucketName, key, strings.NewReader(content), int64(len(content)),
		minio.PutObjectOptions{})
	return err
}
