from django.urls import path

from collection.review import views

app_name = "review"
urlpatterns = [
    path("", views.studies, name="studies"),
    path("<int:pk>/", views.read_next, name="next"),
    path("<int:pk>/overview/", views.overview, name="overview"),
    path("dialogues/<int:pk>/", views.ruling, name="ruling"),
    path("dialogues/<int:pk>/decide/", views.decide, name="decide"),
    path("dialogues/<int:pk>/reviews/<int:review_id>/undo/", views.undo_verdict, name="undo"),
    path("dialogues/<int:pk>/edits/<int:edit_id>/undo/", views.undo_edit, name="undo_edit"),
]
