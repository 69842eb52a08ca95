// Package filetest has the helpers that the tests of the file formats share. They read and write through package
// files, as a user of the library does, and touch only the test's temporary folders. Only tests may import it.
package filetest
