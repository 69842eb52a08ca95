package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
)

const s3Scheme = "s3://"

// stall is how long a download may bring nothing.
const stall = time.Minute

// bucket is the object with some key or, if there is none, those that the key is a folder or a glob of.
type bucket struct {
	client    *minio.Client
	name, key string
}

func openS3(address string) (Store, error) {
	name, key, _ := strings.Cut(strings.TrimPrefix(address, s3Scheme), "/")
	if name == "" || strings.ContainsAny(name, ":@") {
		return nil, errors.New("want s3://bucket/key, with the credentials in the AWS environment variables")
	}
	endpoint, err := url.Parse(
		cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com"))
	if err != nil || endpoint.Host == "" || strings.Trim(endpoint.Path, "/") != "" ||
		endpoint.Scheme != "https" && endpoint.Scheme != "http" {
		return nil, errors.New("AWS_ENDPOINT_URL should read https://host:port")
	}
	providers := []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}
	if cmp.Or(os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"), os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"),
		os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI")) != "" {
		providers = append(providers, &credentials.IAM{})
	}
	const tries = 3
	client, err := minio.New(endpoint.Host, &minio.Options{
		Creds: credentials.NewChainCredentials(providers), Secure: endpoint.Scheme == "https",
		Region: cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")), MaxRetries: tries,
	})
	return bucket{client, name, key}, err
}

func (b bucket) file(object minio.ObjectInfo) File {
	return File{Path: s3Scheme + b.name + "/" + object.Key, Version: object.ETag, Size: object.Size}
}

func (b bucket) List(ctx context.Context) ([]File, error) {
	if b.key != "" && !strings.HasSuffix(b.key, "/") {
		object, err := b.client.StatObject(ctx, b.name, b.key, minio.StatObjectOptions{})
		// Some stores answer for a folder as for an empty object.
		if err == nil && object.Size > 0 {
			named := b.file(object)
			named.Named = true
			return []File{named}, nil
		}
		// An account that may read only some keys is refused any other, whether or not it exists.
		if status := minio.ToErrorResponse(err).StatusCode; err != nil && status != http.StatusNotFound &&
			status != http.StatusForbidden {
			return nil, err
		}
	}
	return b.listBelow(ctx)
}

func (b bucket) listBelow(ctx context.Context) (files []File, err error) {
	root, prefix := strings.TrimPrefix(strings.TrimSuffix(b.key, "/")+"/", "/"), b.key
	var glob pattern
	if strings.ContainsAny(b.key, wildcards) {
		if root, glob, err = splitGlob(b.key); err != nil {
			return nil, err
		}
		prefix = root
	}
	options := minio.ListObjectsOptions{Prefix: prefix, Recursive: true}
	for object := range b.client.ListObjectsIter(ctx, b.name, options) {
		below, isBelow := strings.CutPrefix(object.Key, root)
		names := strings.FieldsFunc(below, func(r rune) bool { return r == '/' })
		switch matches, _ := glob.match(names); {
		case object.Err != nil:
			return nil, object.Err
		case strings.HasSuffix(object.Key, "/"):
		case object.Key == b.key:
			files = append(files, b.file(object))
		case isBelow && glob.reachesDeltaLog(names):
			return nil, errDelta
		case isBelow && matches && !slices.ContainsFunc(names, glob.hides):
			files = append(files, b.file(object))
		}
	}
	slices.SortFunc(files, func(a, b File) int { return cmp.Compare(a.Path, b.Path) })
	return files, ctx.Err() // The listing ends without an error when the context does.
}

// Load copies an object to the spool, since readers go over a file several times.
func (b bucket) Load(ctx context.Context, file File, spool *codec.Spool) (codec.Content, error) {
	var options minio.GetObjectOptions
	if file.Version != "" {
		_ = options.SetMatchETag(file.Version) // It fails only for an empty one.
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watch := time.AfterFunc(stall, func() { cancel(fmt.Errorf("nothing arrived for %s", stall)) })
	defer watch.Stop()
	key := strings.TrimPrefix(file.Path, s3Scheme+b.name+"/")
	body, object, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.name, key, options)
	if err != nil {
		if minio.ToErrorResponse(err).StatusCode == http.StatusPreconditionFailed {
			return nil, codec.ErrChanged
		}
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	defer body.Close()
	content, err := spool.Copy(watched{body, watch})
	switch {
	case err != nil:
		return nil, fmt.Errorf("the download was cut short: %w", cmp.Or(context.Cause(ctx), err))
	case object.ETag != file.Version || content.Size() != file.Size:
		return nil, codec.ErrChanged
	}
	return content, nil
}

// watched restarts a timer whenever it is read.
type watched struct {
	io.Reader
	timer *time.Timer
}

func (w watched) Read(p []byte) (int, error) {
	w.timer.Reset(stall)
	return w.Reader.Read(p)
}
