package undo

import (
	"bytes"
	"os"
	"testing"
)

func TestAScriptHasTheNewestFirstAtEveryMoment(t *testing.T) {
	s := &Script{dir: t.TempDir()}
	var want []byte
	read := func(path string) []byte {
		script, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return script
	}
	for n := range 24 {
		transaction := bytes.Repeat([]byte{'a' + byte(n)}, (n%5+1)*paddedFrom/8)
		want = append(transaction, want...)
		path, err := s.Prepend(transaction)
		if err != nil || !bytes.Equal(bytes.TrimSpace(read(path)), want) {
			t.Fatalf("transaction %d is not followed by the earlier ones: %v", n, err)
		}
	}
	if s.spare.path == "" {
		t.Error("a long script is copied for each transaction")
	}
	err := s.Close()
	if err != nil || !bytes.Equal(read(s.current.path), want) {
		t.Fatalf("the closed script is not the transactions alone: %v", err)
	}
	files, err := os.ReadDir(s.dir)
	if err != nil || len(files) != 1 {
		t.Errorf("the folder holds %v: %v", files, err)
	}
}
