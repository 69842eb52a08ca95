package files

import (
	"errors"
	"io/fs"
	"strings"
)

// hide rewrites a message so that the paths of the parts in it show no masked value.
func (p *parts) hide(message string) string {
	for _, file := range p.listed {
		if strings.Contains(message, file.Path) {
			message = strings.ReplaceAll(message, file.Path, p.file.ShownPath(file.Path))
		}
	}
	return message
}

// hideError does the same for an error, which may also be about a folder that could not be listed.
func (p *parts) hideError(err error) error {
	if err == nil || p.file.Masked == nil {
		return err
	}
	message := p.hide(err.Error())
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		message = strings.ReplaceAll(message, failed.Path, p.file.ShownPath(failed.Path))
	}
	if message == err.Error() {
		return err
	}
	return rewordedError{message, err}
}

type rewordedError struct {
	message string
	cause   error
}

func (e rewordedError) Error() string { return e.message }
func (e rewordedError) Unwrap() error { return e.cause }
