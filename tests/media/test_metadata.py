import base64
import io
import struct

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageCms, PngImagePlugin

from facegraft.media.icc import nameless_profile
from facegraft.media.picture import Picture, Provenance
from facegraft.media.reading import load_picture

SUFFIXES = [".jpg", ".png", ".webp", ".tif", ".heic", ".avif"]
SOURCE_TYPES = "http://cv.iptc.org/newscodes/digitalsourcetype/"
NOTICE = "© 2020 Zoë & <Co>"
TIME = "2020:02:03 04:05:06"


@pytest.fixture(scope="module")
def preview(tmp_path_factory, photo):
    path = tmp_path_factory.mktemp("preview") / "preview.jpg"
    Image.fromarray(photo[::2, ::2]).save(path)
    return path


@pytest.fixture
def tagged(tmp_path, photo, adobe_rgb, exiftool, preview):
    """Makes a file as a camera and a photo manager would leave it."""

    def make(suffix):
        path = tmp_path / f"camera{suffix}"
        image = Image.fromarray(photo)
        image.info["icc_profile"] = adobe_rgb
        if suffix == ".heic":
            load_picture(image).save(path)
        else:
            image.save(path, icc_profile=adobe_rgb, dpi=(300, 300))
        area = "{Area={X=0.5,Y=0.5,W=0.2,H=0.2,Unit=normalized},Name=Tagged Person,Type=Face}"
        exiftool(
            path,
            "-XMP:DigitalSourceType=",
            f"-EXIF:Copyright={NOTICE}",
            f"-XMP:Rights={NOTICE}",
            f"-EXIF:DateTimeOriginal={TIME}",
            "-EXIF:OffsetTimeOriginal=+02:00",
            "-EXIF:XResolution=300",
            "-EXIF:YResolution=300",
            "-EXIF:ResolutionUnit=inches",
            "-EXIF:Artist=Zoë",
            "-EXIF:ExposureCompensation=-0.7",
            "-EXIF:FocalLengthIn35mmFormat=26",
            "-EXIF:SerialNumber=SERIAL123",
            "-EXIF:GPSLatitude=48.5",
            "-XMP:Description=A caption",
            "-XMP:PersonInImage=Tagged Person",
            "-XMP:Subject=Tagged Person",
            f"-XMP-mwg-rs:RegionList={area}",
            f"-XMP-xmp:ThumbnailImage<={preview}",
            *([f"-IFD1:ThumbnailImage<={preview}"] if suffix != ".tif" else []),
        )
        return path

    return make


@pytest.mark.parametrize(
    ("suffix", "output_suffix"),
    [*zip(SUFFIXES, SUFFIXES, strict=True), *zip(SUFFIXES, np.roll(SUFFIXES, 1), strict=True)],
)
def test_what_an_output_keeps_and_drops(
    tagged, edit, exiftool, preview, adobe_rgb, suffix, output_suffix
):
    path = tagged(suffix)
    assert "XMP:ThumbnailImage" in exiftool(path)
    output = edit(path, str(output_suffix))
    tags = exiftool(output)
    assert tags["XMP:DigitalSourceType"] == SOURCE_TYPES + "composite"
    assert tags["EXIF:Copyright"] == tags["XMP:Rights"] == NOTICE
    assert (tags["EXIF:DateTimeOriginal"], tags["EXIF:OffsetTimeOriginal"]) == (TIME, "+02:00")
    assert tags["EXIF:ExposureCompensation"] == -0.7
    assert tags["EXIF:XResolution"] == pytest.approx(300, abs=0.01)
    assert not [name for name in tags if "Thumbnail" in name or "Region" in name]
    data, old_face = output.read_bytes(), preview.read_bytes()[-99:]
    for secret in (
        b"Tagged Person",
        b"SERIAL123",
        old_face,
        base64.b64encode(preview.read_bytes())[:40],
    ):
        assert secret not in data
    reread = load_picture(output)
    assert reread.icc_profile == adobe_rgb
    assert reread.metadata.dpi == pytest.approx((300, 300), abs=0.01)
    assert reread.metadata.focal_length_35mm == 26


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_private_metadata_can_be_dropped(tagged, tmp_path, exiftool, adobe_rgb, suffix):
    picture = load_picture(tagged(".jpg"))
    output = tmp_path / f"out{suffix}"
    picture.with_pixels(
        picture.pixels, Provenance.COMPOSITE_SYNTHETIC
    ).without_private_metadata().save(output)
    tags = exiftool(output)
    assert tags["XMP:DigitalSourceType"] == SOURCE_TYPES + "compositeSynthetic"
    for word in "GPS", "Zoë", "caption", "Person", "SERIAL", "2020:":
        assert word not in str(tags)
    assert load_picture(output).icc_profile == nameless_profile(adobe_rgb)
    picture.without_private_metadata(keep_time=True).save(output)
    assert exiftool(output)["EXIF:DateTimeOriginal"] == TIME


@pytest.mark.parametrize("version", [2, 4])
@pytest.mark.parametrize(("mode", "space"), [("RGB", "adobergb"), ("L", "gray")])
def test_a_private_profile_keeps_its_colours_and_loses_its_name(
    tmp_path, photo, exiftool, mode, space, version
):
    profile = bytearray(imagecodecs.cms_profile(space, gamma=1.8 if mode == "L" else None))
    profile[8] = version
    image, path = Image.fromarray(photo).convert(mode), tmp_path / "out.png"
    image.info["icc_profile"] = bytes(profile)
    load_picture(image).save(path)
    before = exiftool(path)
    load_picture(image).without_private_metadata().save(path)
    after = exiftool(path)
    assert after["ICC_Profile:ProfileDescription"] == "Unnamed"
    assert before["ICC_Profile:ProfileDateTime"] != after["ICC_Profile:ProfileDateTime"]
    name = before["ICC_Profile:ProfileDescription"]
    with Image.open(path) as output:
        assert name.encode("utf-16-be") not in output.info["icc_profile"]
        shown = [
            ImageCms.profileToProfile(
                image, io.BytesIO(icc), ImageCms.createProfile("sRGB"), outputMode="RGB"
            )
            for icc in (profile, output.info["icc_profile"])
        ]
    assert shown[0].tobytes() == shown[1].tobytes() != image.convert("RGB").tobytes()


def test_a_panorama_is_known_and_stays_one(tmp_path, photo, exiftool):
    path = tmp_path / "sphere.jpg"
    Image.fromarray(photo).save(path)
    assert not load_picture(path).metadata.is_panorama
    exiftool(path, "-XMP-GPano:ProjectionType=equirectangular", f"-FirstPhotoDate={TIME}")
    private = load_picture(path).without_private_metadata().metadata
    assert private.is_panorama
    assert list(private.xmp) == ["GPano:ProjectionType"]


def test_a_synthetic_label_survives_another_edit(tmp_path, photo, edit, exiftool):
    Picture(photo, provenance=Provenance.COMPOSITE_SYNTHETIC).save(tmp_path / "in.png")
    assert exiftool(edit(tmp_path / "in.png"))["XMP:DigitalSourceType"].endswith("Synthetic")


def test_photoshop_resources_go_but_their_copyright_stays(tmp_path, photo, edit, exiftool, preview):
    path = tmp_path / "agency.jpg"
    Image.fromarray(photo).save(path, comment="Tagged Person")
    exiftool(
        path,
        f"-IPTC:CopyrightNotice={NOTICE}",
        "-IPTC:DateCreated=2020:02:03",
        "-IPTC:TimeCreated=04:05:06+00:00",
        "-IPTC:Keywords=Tagged Person",
    )
    output = edit(path)
    tags = exiftool(output)
    assert (tags["EXIF:Copyright"], tags["EXIF:DateTimeOriginal"]) == (NOTICE, TIME)
    assert b"Tagged Person" not in output.read_bytes()
    assert b"Photoshop" not in output.read_bytes()


def test_a_png_keeps_its_copyright_text_and_gamma(tmp_path, photo, edit):
    chunks = PngImagePlugin.PngInfo()
    chunks.add_text("Copyright", NOTICE)
    chunks.add_text("Comment", "Tagged Person")
    chunks.add(b"gAMA", (50_000).to_bytes(4))
    Image.fromarray(photo).save(tmp_path / "in.png", pnginfo=chunks)
    with Image.open(edit(tmp_path / "in.png")) as output:
        assert (output.info["Copyright"], output.info["gamma"]) == (NOTICE, 0.5)
        assert "Comment" not in output.info


def test_xmp_properties_written_as_attributes_are_kept(tmp_path, photo, edit, exiftool):
    packet = (
        b'<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        b'<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        b'<r:Description xmlns:xap="http://ns.adobe.com/xap/1.0/" xap:CreatorTool="Old"'
        b' xap:CreateDate="2020-02-03T04:05:06"/></r:RDF></x:xmpmeta>'
    )
    Image.fromarray(photo).save(tmp_path / "in.jpg", xmp=packet)
    tags = exiftool(edit(tmp_path / "in.jpg"))
    assert (tags["XMP:CreateDate"], tags["XMP:CreatorTool"]) == (TIME, "facegraft")


def test_damaged_metadata_does_not_cost_the_photo(tmp_path, photo, edit, exiftool, recwarn):
    exif = b"Exif\0\0II*\0\x08\0\0\0\xff\xff" + bytes(range(200))
    Image.fromarray(photo).save(tmp_path / "in.jpg", exif=exif, xmp=b"<x", icc_profile=b"nonsense")
    assert exiftool(edit(tmp_path / "in.jpg"))["ExifTool:Validate"] == "OK"
    assert not recwarn


def test_dpi_turns_with_the_picture(tmp_path, photo):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(photo).save(tmp_path / "in.jpg", exif=exif, dpi=(100, 200))
    assert load_picture(tmp_path / "in.jpg").metadata.dpi == (200, 100)


@pytest.mark.parametrize("charset", ["UTF8", "Latin"])
@pytest.mark.parametrize("suffix", [".jpg", ".tif", ".png"])
def test_credits_held_only_in_iptc_are_kept(tmp_path, photo, edit, exiftool, suffix, charset):
    path = tmp_path / f"agency{suffix}"
    Image.fromarray(photo).save(path)
    fields = ["By-line=Zoë", "By-line=Al", "Credit=A & B", "Caption-Abstract=Été", "ObjectName=Ti"]
    fields.append(f"CopyrightNotice={NOTICE}")
    exiftool(path, "-charset", f"iptc={charset}", *(f"-IPTC:{field}" for field in fields))
    tags = exiftool(edit(path, ".webp"))
    assert (tags["XMP:Creator"], tags["EXIF:Artist"]) == (["Zoë", "Al"], "Zoë; Al")
    assert [tags[f"XMP:{n}"] for n in ("Credit", "Description", "Title")] == ["A & B", "Été", "Ti"]
    assert tags["XMP:Rights"] == tags["EXIF:Copyright"] == NOTICE


def test_the_utf8_type_of_exif_3_is_kept(tmp_path, photo, edit, exiftool):
    text = NOTICE.encode() + b"\0"
    exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIII", 8, 1, 33432, 129, len(text), 26, 0) + text
    Image.fromarray(photo).save(tmp_path / "in.jpg", exif=exif)
    assert exiftool(edit(tmp_path / "in.jpg"))["EXIF:Copyright"] == NOTICE
