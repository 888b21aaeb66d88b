import pytest

from execmatrix.support.secrets import Masker, mask_urls


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("cannot reach postgres://app:hunter2@db/x", "cannot reach postgres://***@db/x"),
        ("redis://:hunter2@cache:6379", "redis://***@cache:6379"),
        ("https://ghp_0123456789@example.com/a.git", "https://***@example.com/a.git"),
        ("amqp://app:p@ss@queue/v", "amqp://***@queue/v"),
        ("s3://AKIA:ab/c+d#e@bucket", "s3://***@bucket"),
        ("smtp://me@example.com:hunter2@mail/", "smtp://***@mail/"),
        ("postgres://u:p@ss/word@db/x", "postgres://***@db/x"),
        (r"https:\/\/u:hunter2@h\/", r"https:\/\/***@h\/"),
        ("assert 'redis://:hun...le.com:6379/0'", "assert 'redis://***...le.com:6379/0'"),
        ("mysql://app:12345@db", "mysql://***@db"),
        ("'a://u:one@h','b://u:two@h'", "'a://***@h','b://***@h'"),
        ("GET https://h/p?a=1&access_token=abc&b=2", "GET https://h/p?a=1&access_token=***&b=2"),
        ("https://h/blob?X-Amz-Signature=abc", "https://h/blob?X-Amz-Signature=***"),
        ("no answer from /v1?token=abc (x)", "no answer from /v1?token=*** (x)"),
        ("jdbc:sqlserver://h;user=a;Password=abc", "jdbc:sqlserver://h;user=a;Password=***"),
    ],
)
def test_credentials_in_urls_are_masked_once(text, masked):
    assert mask_urls(text) == masked
    assert mask_urls(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "ssh://git@example.com/a.git",
        "http://localhost:8080/@scope/package",
        "https://example.com/users/me@example.com?page=2",
        "see http://example.com: write to me@example.com",
        "connecting to http://localhost:8080...",
        "file:///home/me/@types/a.js",
    ],
)
def test_other_urls_stay(text):
    assert mask_urls(text) == text


def test_long_values_of_secret_variables_are_masked_in_each_spelling():
    environment = {
        "api_token": "ab/cd\\ef gh",
        "SSH_KEY": "first line\nsecond line",
        "KEY": "short",
    }
    masker = Masker(environment=environment | {"HOME": "/home/somebody"})
    text = f"{environment['api_token']} {environment['api_token']!r} ab%2Fcd%5Cef%20gh second line"
    assert masker.mask(f"{text} short /home/somebody") == "*** '***' *** *** short /home/somebody"


def test_a_value_that_a_runner_shortened_is_masked():
    masker = Masker(environment={"TOKEN": "ghp_0123456789abcdefghijklmnopqrstuvwxyz"})
    assert masker.mask("assert 'ghp_01234567...nopqrstuvwxyz' == 'x'") == (
        "assert '***...***' == 'x'"
    )
    assert masker.mask("waiting... done") == "waiting... done"


def test_a_command_line_holds_secrets_by_place():
    command = ["env", "TOKEN=x", "tool", "--api-key", "long-secret", "--password=p", "--fast", "a"]
    masker = Masker(command, {})
    assert masker.mask_command(command) == [
        *("env", "TOKEN=***", "tool", "--api-key", "***", "--password=***", "--fast", "a")
    ]
    assert masker.mask("x refused long-secret") == "x refused ***"


def test_a_piece_of_a_password_in_a_diff_is_masked_but_no_ordinary_word():
    masker = Masker(environment={"DB": "pg://app:hunter2ABC@db", "KEY_FILE": "/home/operator/key"})
    assert masker.mask("- unter2ABC@pg/app by operator") == "- ***@pg/app by operator"
