// Package xmltext holds what XML data files and XLSX workbooks share: a streaming XML parser that enforces the
// limits of package codec, and the _x000D_ escapes that both use for characters that XML cannot hold.
//
// It reads only the stream that it is given, and knows nothing of records or sheets.
package xmltext
