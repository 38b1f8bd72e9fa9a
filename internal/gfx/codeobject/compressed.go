package codeobject

import (
	"bytes"
	"compress/zlib"
	"crypto/md5"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
)

const (
	compressedMagic = "CCOB"
	methodZlib      = 0
	methodZstd      = 1
)

type compressedHeader struct {
	method     uint64
	start, end uint64 // of the compressed stream
	plainSize  uint64
	hash       uint64
}

func bundleHash(plain []byte) uint64 {
	sum := md5.Sum(plain)
	return binary.LittleEndian.Uint64(sum[:])
}

// Compress wraps a plain bundle as clang's --offload-compress does, in version 2 of the format.
func Compress(plain []byte) ([]byte, error) {
	const version, headerSize = 2, 24
	if err := checkFileSize("a bundle", uint64(len(plain))); err != nil {
		return nil, err
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBestCompression), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	stream := encoder.EncodeAll(plain, nil)
	le := binary.LittleEndian
	file := le.AppendUint16(le.AppendUint16([]byte(compressedMagic), version), methodZstd)
	file = le.AppendUint32(le.AppendUint32(file, uint32(headerSize+len(stream))), uint32(len(plain)))
	return append(le.AppendUint64(file, bundleHash(plain)), stream...), encoder.Close()
}

func readCompressedHeader(r io.ReaderAt) (h compressedHeader, err error) {
	in := &cursor{r: r, offset: uint64(len(compressedMagic))}
	version := in.uint(2)
	h.method = in.uint(2)
	switch version {
	case 1:
		h.plainSize = in.uint(4)
	case 2:
		h.end, h.plainSize = in.uint(4), in.uint(4)
	case 3:
		h.end, h.plainSize = in.uint(8), in.uint(8)
	}
	h.hash, h.start = in.uint(8), in.offset
	switch {
	case in.err != nil:
		return h, in.err
	case version < 1 || version > 3:
		return h, fmt.Errorf("compression format version %d is not supported, only 1 to 3", version)
	case h.method != methodZlib && h.method != methodZstd:
		return h, fmt.Errorf("compression method %d is neither zlib (0) nor zstd (1)", h.method)
	}
	if err := checkFileSize("a bundle", max(h.end, h.plainSize)); err != nil {
		return h, err
	}
	if version == 1 { // it does not record its size
		if h.method == methodZstd {
			err = skipZstd(in)
		} else {
			err = skipZlib(in, h.plainSize)
		}
		h.end = in.offset
	}
	if err == nil && h.end < h.start {
		err = errCutShort
	}
	return h, err
}

// skipZstd moves past one frame, as laid out in RFC 8878, by its block headers.
func skipZstd(in *cursor) error {
	const magic, runLengthBlock = 0xfd2fb528, 1
	if in.uint(4) != magic {
		return errors.New("its contents are not zstd")
	}
	flags := in.uint(1)
	singleSegment := flags >> 5 & 1
	in.offset += 1 - singleSegment + [4]uint64{0, 1, 2, 4}[flags&3] + [4]uint64{singleSegment, 2, 4, 8}[flags>>6]
	for last := false; !last && in.err == nil; {
		block := in.uint(3)
		size := block >> 3
		last = block&1 != 0
		if block>>1&3 == runLengthBlock {
			size = 1
		}
		in.offset += size
		if err := checkFileSize("a bundle", in.offset); err != nil {
			return err
		}
	}
	in.offset += flags & 4 // the checksum
	return in.err
}

func skipZlib(in *cursor, plainSize uint64) error {
	stream, err := zlib.NewReader(in)
	if err == nil {
		_, err = io.Copy(io.Discard, io.LimitReader(stream, int64(plainSize)+1))
	}
	return err
}

// decompress returns the plain bundle inside the one at the start of data, and the latter's size.
func decompress(data []byte) (plain []byte, size uint64, err error) {
	h, err := readCompressedHeader(bytes.NewReader(data))
	if err != nil {
		return nil, 0, err
	}
	if h.end > uint64(len(data)) {
		return nil, 0, errCutShort
	}
	if plain, err = inflate(h, data[h.start:h.end]); err != nil {
		return nil, 0, fmt.Errorf("its compressed contents are damaged: %w", err)
	}
	if uint64(len(plain)) != h.plainSize || bundleHash(plain) != h.hash {
		return nil, 0, errors.New("its contents do not match the size and hash in its header")
	}
	return plain, h.end, nil
}

func inflate(h compressedHeader, stream []byte) ([]byte, error) {
	if h.method == methodZlib {
		r, err := zlib.NewReader(bytes.NewReader(stream))
		if err != nil {
			return nil, err
		}
		return io.ReadAll(io.LimitReader(r, int64(h.plainSize)+1))
	}
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(max(h.plainSize, 1<<27)))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	return decoder.DecodeAll(stream, nil)
}
