"""Commands that read, filter and write text and archives."""

PROGRAMS = {
    "awk.interpreter": "awk",
    "compare": "diff cmp",
    "compression": "gzip gunzip zcat",
    "encodings": "md5sum sha1sum sha256sum sha512sum base64 od hexdump xxd",
    "ends": "cat more less tee head tail",
    "filters": "wc uniq cut tr rev tac nl fold paste envsubst",
    "grep": "grep egrep fgrep",
    "ordering": "sort shuf",
    "sed.editor": "sed",
    "tar": "tar",
}
