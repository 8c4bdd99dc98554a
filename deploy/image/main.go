// Command image packs tenantgate binaries, one for each architecture, into an OCI archive. "make image" runs it.
package main

import (
	"flag"
	"log"

	"github.com/tenantgate/tenantgate/internal/ociimage"
)

func main() {
	name := flag.String("name", "", "name and tag of the image")
	out := flag.String("out", "", "archive to write")
	caBundle := flag.String("ca-bundle", "", "public CAs, by which tenantgate verifies identity providers")
	flag.Parse()
	log.SetFlags(0)
	if *name == "" || *out == "" || *caBundle == "" || flag.NArg() == 0 {
		log.Fatal("usage: image -name NAME:TAG -out FILE -ca-bundle FILE BINARY...")
	}
	var images []ociimage.Image
	for _, binary := range flag.Args() {
		image, err := ociimage.Tenantgate(binary, *caBundle)
		if err != nil {
			log.Fatal(err)
		}
		images = append(images, image)
	}
	if err := ociimage.WriteArchive(*out, *name, images...); err != nil {
		log.Fatal(err)
	}
}
