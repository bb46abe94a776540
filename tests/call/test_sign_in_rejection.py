"""Telling a rejected token or cookie from data, whatever the status."""

import pytest

from tests.servers import Reply

PASSWORD_PAGE = '<html><body><input type="password"></body></html>'


@pytest.fixture
def login(api):
    return {"type": "login", "url": f"{api.url}/login", "body": "{}"}


@pytest.mark.parametrize(
    "rejection",
    [
        {"ok": False, "error": "invalid_auth"},
        {"errcode": 42001, "errmsg": "access_token expired"},
        {"success": False, "message": "Session expired"},
        {"data": {"me": None}, "errors": [{"extensions": {"code": "UNAUTHENTICATED"}}]},
        Reply({"msg1": "기간이 만료된 token 입니다."}, 500),
        Reply("", 419),
    ],
)
def test_a_rejected_token_is_renewed(call, api, login, rejection):
    api.answer({"token": "fake-old-1"}, rejection, {"token": "fake-new-2"}, {"n": 1})
    assert call(auth=login | {"token": "data.token"}).text == '{"n":1}'


def test_a_second_rejection_inside_a_200_fails(call, api, login):
    rejection = {"error": "invalid_token"}
    api.answer({"token": "fake-old-1"}, rejection, {"token": "fake-new-2"}, rejection)
    assert "invalid_token" in call(auth=login | {"token": "data.token"}).error


@pytest.mark.parametrize(
    "reply",
    [
        {"created": 5, "errors": ["row 3: invalid token"]},
        {"messages": [{"text": "my token expired"}]},
        Reply({"message": "token expired"}, 500),
    ],
)
def test_a_post_that_may_have_worked_is_not_sent_again(call, api, login, reply):
    api.answer({"token": "fake-old-1"}, reply)
    call(method="POST", body="{}", auth=login | {"token": "data.token"})
    assert len(api.seen) == 2


def test_a_password_form_in_place_of_the_data_renews_the_cookie(call, api, login):
    signed_in = Reply({}, headers={"Set-Cookie": "branch=SeoulBranch"})
    api.answer(signed_in, PASSWORD_PAGE, signed_in, {"branch": "SeoulBranch"})
    assert call(auth=login).text == '{"branch":"SeoulBranch"}'


def test_a_login_that_leads_back_to_itself_is_tried_once(call, api, login):
    api.answer(Reply("", 302, headers={"Set-Cookie": "sid=fake-1234", "Location": "/login"}))
    assert "Sign-in failed" in call(auth=login).error
    assert "Sign-in failed" in call(auth=login).error
    assert len(api.seen) == 1


@pytest.mark.parametrize("token", ["12345678901\n", "Bearer 12345678901", 12345678901])
def test_a_token_is_taken_as_apis_give_it(call, api, login, token):
    api.answer({"token": token}, {})
    call(auth=login | {"token": "data.token"})
    assert api.seen[1].headers["Authorization"] == "Bearer 12345678901"


def test_a_login_whose_cookies_never_work_is_not_repeated_for_each_call(call, api, login):
    looks_fine = Reply({}, headers={"Set-Cookie": "sid=fake-1234"})
    api.answer(lambda request: looks_fine if request.path == "/login" else Reply("", 401))
    results = [call(auth=login) for _ in range(5)]
    assert "Check the password" in results[-1].error
    assert [request.path for request in api.seen].count("/login") == 2


@pytest.mark.parametrize(("status", "advice"), [(401, "password."), (503, "Try again later.")])
def test_the_password_is_blamed_only_when_the_login_refuses_it(call, api, login, status, advice):
    api.answer(Reply("No.", status))
    assert advice in call(auth=login).error
