package testserver

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// What every S3 server starts with. S3User may do anything, and S3Stranger nothing; both have S3Secret.
const (
	S3Bucket   = "preheat"
	S3User     = "user"
	S3Stranger = "stranger"
	S3Secret   = "s3-test-secret"
)

// An S3 is a SeaweedFS server with one empty bucket.
type S3 struct {
	*Process
	Addr string
}

// StartS3 starts a server whose every port is on loopback.
func StartS3(t testing.TB) *S3 {
	t.Helper()
	dir := ShortTempDir(t)
	identities := filepath.Join(dir, "identities.json")
	const identity = `{"name": %[1]q, "credentials": [{"accessKey": %[1]q, "secretKey": %[2]q}], "actions": [%[3]q]}`
	text := `{"identities": [` + fmt.Sprintf(identity, S3User, S3Secret, "Admin") + "," + fmt.Sprintf(identity, S3Stranger, S3Secret, "Read:elsewhere") + "]}"
	if err := os.WriteFile(identities, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	args := []string{
		"server", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-volume.max=32", "-master.volumeSizeLimitMB=1024", "-volume.minFreeSpace=100MiB",
		"-filer.localSocket=" + filepath.Join(dir, "filer.sock"), "-s3.localSocket=" + filepath.Join(dir, "s3.sock"),
		"-s3", "-s3.config=" + identities, "-s3.port.iceberg=0",
	}
	ports := freePorts(t, 8)
	for i, part := range []string{"s3", "master", "volume", "filer"} {
		args = append(args, "-"+part+".port="+strconv.Itoa(ports[2*i]), "-"+part+".port.grpc="+strconv.Itoa(ports[2*i+1]))
	}
	server := &S3{Addr: Loopback(ports[0])}
	weed := exec.Command(Program(t, "seaweedfs", "weed"), args...)
	weed.Dir, weed.Env = dir, []string{"HOME=" + dir, "TMPDIR=" + dir, "AWS_EC2_METADATA_DISABLED=true"}
	server.Process = Start(t, weed, dir, server.takesWrites)
	return server
}

// takesWrites makes the bucket. The port opens well before the volumes behind it are ready.
func (s *S3) takesWrites() error {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	client := s3.New(s3.Options{
		BaseEndpoint: aws.String("http://" + s.Addr), UsePathStyle: true, Region: "us-east-1", RetryMaxAttempts: 1,
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: S3User, SecretAccessKey: S3Secret}, nil
		}),
	})
	bucket, key := aws.String(S3Bucket), aws.String("probe")
	_, _ = client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: bucket}) // an earlier try may have made it
	// The first write gets a volume at once, and the second waits some seconds for the rest to be made.
	for range 2 {
		if _, err := client.PutObject(ctx, &s3.PutObjectInput{Bucket: bucket, Key: key, Body: strings.NewReader("probe")}); err != nil {
			return err
		}
	}
	_, err := client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: bucket, Key: key})
	return err
}

// URL gives the s3:// URL of a key in the bucket.
func (*S3) URL(key string) string { return "s3://" + S3Bucket + "/" + key }

// Setenv points this process, and those that inherit its environment, at this server and at no other address.
func (s *S3) Setenv(t testing.TB) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "") // has the value restored after the test
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL":            "http://" + s.Addr,
		"AWS_ACCESS_KEY_ID":           S3User,
		"AWS_SECRET_ACCESS_KEY":       S3Secret,
		"AWS_EC2_METADATA_DISABLED":   "true",
		"AWS_CONFIG_FILE":             os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
}
