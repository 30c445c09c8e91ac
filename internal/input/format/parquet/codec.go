package parquet

import (
	"bytes"

	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
)

// A version 2 page of nulls may have no compressed bytes at all, which the library's Snappy and gzip codecs reject.
// These codecs accept it. The destination has the page's declared size, which bounds the output.

type snappyCodec struct{ compress.Codec }

func (c snappyCodec) Decode(dst, src []byte) ([]byte, error) {
	if len(src) == 0 {
		return dst[:0], nil
	}
	if size, err := s2.DecodedLen(src); err != nil || size > cap(dst) {
		return nil, errors.Join(err, errDeclaredSize)
	}
	return c.Codec.Decode(dst, src)
}

type gzipCodec struct{ compress.Codec }

func (gzipCodec) Decode(dst, src []byte) ([]byte, error) {
	if len(src) == 0 {
		return dst[:0], nil
	}
	reader, err := gzip.NewReader(bytes.NewReader(src))
	if err != nil {
		return nil, err
	}
	output := bytes.NewBuffer(dst[:0])
	_, err = output.ReadFrom(io.LimitReader(reader, int64(cap(dst))+1))
	return output.Bytes(), err
}

var codecOption = parquet.FileCompressionCodecs(snappyCodec{&parquet.Snappy}, gzipCodec{&parquet.Gzip})
