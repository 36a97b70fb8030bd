from media.specimens import stored, xmp
from pages import page


def test_text_is_read_anew_when_a_sidecar_turns_the_picture(library, pictures, home, tiny_model):
    (home / "config.toml").write_text(f"model = '{tiny_model}'\n")
    stored(page("Your wifi", "password", letters=90), 2).save(pictures / "Screenshot.png")
    library.index(pictures)
    assert library.search("text:password") == []
    turn = 'xmlns:tiff="http://ns.adobe.com/tiff/1.0/" tiff:Orientation="2"'
    (pictures / "Screenshot.xmp").write_bytes(xmp(attributes=turn))
    library.index()
    assert [match.text for match in library.search("text:password")] == ["Your wifi\npassword"]
