from django.urls import include, path

from collection.payments.views import ledger, prolific, recruiting

app_name = "payments"

one_study = [
    path("recruiting/", recruiting.recruiting, name="recruiting"),
    path("recruiting/check/", recruiting.check_account, name="check_account"),
    path("recruiting/project/", prolific.project, name="project"),
    path("recruiting/filters/", prolific.filters, name="filters"),
    path("recruiting/publish/", recruiting.publish, name="publish"),
    path("recruiting/budget/", recruiting.set_budget, name="set_budget"),
    path("recruiting/needs/", recruiting.alerts, name="alerts"),
    path("recruiting/subscribe/", recruiting.subscribe, name="subscribe"),
    path("recruiting/carry-on/", recruiting.resume_recruiting, name="resume_recruiting"),
    path("recruiting/sync/", recruiting.sync, name="sync"),
    path("payments/", ledger.who_is_owed, name="ledger"),
    path("payments/entries/", ledger.entries, name="entries"),
    path("payments/differences/", ledger.compare, name="differences"),
    path("payments/ledger.csv", ledger.export, name="export"),
    path("payments/top-up/", ledger.top_up, name="top_up"),
    path("payments/release/", ledger.release_held, name="release_held"),
    path("payments/sheets/", ledger.sheet_list, name="sheets"),
    path("payments/sheets/<int:number>/", ledger.sheet, name="sheet"),
    path("payments/<int:payment_id>/", ledger.payment, name="payment"),
]

urlpatterns = [
    path("studies/<int:study_id>/", include(one_study)),
    path("hooks/prolific/<slug:workspace>/", prolific.event, name="prolific_event"),
]
