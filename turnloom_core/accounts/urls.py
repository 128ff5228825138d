from django.urls import path

from turnloom_core.accounts.views import admin, entry, own

app_name = "accounts"
urlpatterns = [
    path("login/", entry.login, name="login"),
    path("logout/", entry.logout, name="logout"),
    path("join/<secret>/", entry.join, name="join"),
    path("enter/<int:user_id>/<token>/", entry.enter, name="enter"),
    path("reset/", entry.reset, name="reset"),
    path("reset/<uidb64>/<token>/", entry.reset_confirm, name="reset_confirm"),
    path("account/", own.account, name="account"),
    path("account/unsent/discard/", own.discard_form, name="discard_form"),
    path("account/password/", own.password, name="password"),
    path("account/tokens/<int:pk>/revoke/", own.revoke_token, name="revoke_token"),
    path("people/", admin.everyone, name="people"),
    path("people/<int:pk>/", admin.person, name="person"),
    path("people/<int:pk>/tokens/<int:token_id>/revoke/", admin.revoke_token, name="revoke_their_token"),
    path(
        "people/<int:pk>/reset-links/<int:link_id>/revoke/", admin.revoke_reset_link, name="revoke_reset_link"
    ),
    path("people/invitations/<int:pk>/cancel/", admin.cancel_invitation, name="cancel_invitation"),
    path("people/audit/", admin.audit, name="audit"),
]
