// Package store finds the files that a folder, a glob or an S3 address stands for, and gives their contents.
//
// It knows no file format. S3 is reached by the AWS environment variables and the shared credentials file.
package store
