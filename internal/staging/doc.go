// Package staging moves the bytes that a DMA engine cannot reach, as the ROCm
// runtimes do: pageable host memory, and the memory of a GPU that is not a peer.
//
// A Pipeline runs on the calling host thread. It is handed a Copier, which
// submits DMAs and lets time pass, so every overlap comes from the engines.
package staging
