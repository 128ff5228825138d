from playwright.sync_api import expect

from turnloom_core.accounts.tokens import create_token


def test_an_admin_makes_and_revokes_on_a_persons_page(
    live_server, page_for, admin, researcher, assert_accessible
):
    create_token(researcher, "Tablet keyboard", prediction_only=True)
    page = page_for(admin, live_server.url)
    page.goto(f"/people/{researcher.pk}/")
    page.get_by_role("button", name="Make a reset link").dblclick()
    expect(page.get_by_label("Send this link")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="Revoke the link").click()
    expect(page.get_by_text("None is waiting to be used.")).to_be_visible()
    page.get_by_role("button", name="Revoke Tablet keyboard").click()
    expect(page.get_by_text("They have none.")).to_be_visible()
